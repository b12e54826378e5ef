package pyrepr

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// literal tells the bytes that stand for themselves in a string.
var literal = func() (table [256]bool) {
	for b := ' '; b < 0x7f; b++ {
		table[b] = b != '"' && b != '\\'
	}
	return table
}()

// AppendJSON appends a string as json.dumps writes it. Hashes that qontract-reconcile stored depend on that.
func AppendJSON(text []byte, s string) []byte {
	text = append(text, '"')
	for {
		run := 0
		for run < len(s) && literal[s[run]] {
			run++
		}
		if text = append(text, s[:run]...); run == len(s) {
			return append(text, '"')
		}
		r, size := utf8.DecodeRuneInString(s[run:])
		text, s = appendEscape(text, r), s[run+size:]
	}
}

func appendEscape(text []byte, r rune) []byte {
	if short := strings.IndexRune("\n\"\\\b\f\r\t", r); short >= 0 {
		return append(text, '\\', `n"\bfrt`[short])
	}
	if high, low := utf16.EncodeRune(r); high != utf8.RuneError {
		return appendEscape(appendEscape(text, high), low)
	}
	const digits = "0123456789abcdef"
	return append(text, '\\', 'u', digits[r>>12&15], digits[r>>8&15], digits[r>>4&15], digits[r&15])
}
