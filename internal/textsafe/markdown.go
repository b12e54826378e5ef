package textsafe

import "strings"

// MarkdownText returns text as plain words on one line, for a table's cell, a heading or a link.
func MarkdownText(text string) string {
	var out strings.Builder
	for _, r := range Line(text) {
		switch r {
		case '|':
			out.WriteString("&#124;")
		case '\\', '`', '*', '_', '~', '[', ']', '<', '>', '&', '$':
			out.WriteByte('\\')
			fallthrough
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
