// Package textsafe keeps users' text from acting as anything but text in a terminal or in Markdown.
package textsafe

import (
	"strconv"
	"strings"
	"unicode"
)

// Line escapes, as Go would, whatever could start a new line, move the cursor or hide or reorder text.
func Line(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		quoted := strconv.QuoteRune(r)
		out.WriteString(quoted[1 : len(quoted)-1])
	}
	return out.String()
}

// MarkdownCode returns text as a code span on one line, or nothing for nothing.
func MarkdownCode(text string) string {
	if text == "" {
		return ""
	}
	text = Line(text)
	longest, run := 0, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	if longest > 0 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// MarkdownCell is [MarkdownCode] for a table, where a bar would end the cell even inside a span.
func MarkdownCell(text string) string {
	return strings.ReplaceAll(MarkdownCode(text), "|", `\|`)
}
