package yamledit

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

var (
	singleQuoted = regexp.MustCompile(`^'([^']|'')*'`)
	doubleQuoted = regexp.MustCompile(`^"([^"\\]|\\(?s:.))*"`)
	flowClose    = regexp.MustCompile(`^[\[{]?(\s|,|#[^\n]*\n)*[\]}]`)
)

// source is a file's text, and the splices that are to be made in it. Places are byte offsets.
type source struct {
	text      string // ends with a line break
	lineBreak string
	padded    bool  // the last line break was added
	lines     []int // where each begins in places
	places    []int // of each character, since the parser counts columns in characters
	splices   []splice
}

type splice struct {
	from, to int
	text     string
}

func newSource(text string) source {
	s := source{text: text, lineBreak: "\n", padded: !strings.HasSuffix(text, "\n")}
	if strings.Contains(text, "\r\n") {
		s.lineBreak = "\r\n"
	}
	if s.padded {
		s.text += s.lineBreak
	}
	for at := range s.text {
		if at == 0 || s.text[at-1] == '\n' {
			s.lines = append(s.lines, len(s.places))
		}
		s.places = append(s.places, at)
	}
	return s
}

func (s *source) splice(from, to int, text string) {
	s.splices = append(s.splices, splice{from, to, strings.ReplaceAll(text, "\n", s.lineBreak)})
}

func (s *source) result() string {
	slices.SortStableFunc(s.splices, func(a, b splice) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	var out strings.Builder
	at := 0
	for _, splice := range s.splices {
		out.WriteString(s.text[at:max(at, splice.from)] + splice.text)
		at = max(at, splice.to)
	}
	out.WriteString(s.text[at:])
	if s.padded {
		return strings.TrimSuffix(out.String(), s.lineBreak)
	}
	return out.String()
}

// start is where a node begins.
func (s *source) start(n *yaml.Node) int {
	line := s.lines[min(max(n.Line, 1), len(s.lines))-1]
	return s.places[min(line+max(n.Column, 1), len(s.places))-1]
}

// end is where a scalar or a bracketed collection ends. It is false for what only indentation ends.
func (s *source) end(n *yaml.Node) (int, bool) {
	at := s.start(n)
	var token *regexp.Regexp
	switch {
	case n.Kind == yaml.AliasNode:
		return at + len("*"+n.Value), strings.HasPrefix(s.text[at:], "*"+n.Value)
	case n.Kind == yaml.ScalarNode && n.Style == 0:
		return at + len(n.Value), n.Value != "" && strings.HasPrefix(s.text[at:], n.Value)
	case n.Style == yaml.SingleQuotedStyle:
		token = singleQuoted
	case n.Style == yaml.DoubleQuotedStyle:
		token = doubleQuoted
	case n.Style == yaml.FlowStyle:
		if token = flowClose; len(n.Content) > 0 {
			var ok bool
			if at, ok = s.end(n.Content[len(n.Content)-1]); !ok {
				return 0, false
			}
		}
	default:
		return 0, false
	}
	size := len(token.FindString(s.text[at:]))
	return at + size, size > 0
}

func (s *source) lineStart(at int) int { return strings.LastIndexByte(s.text[:at], '\n') + 1 }

// dash is where the "-" of a block list's item is.
func (s *source) dash(item *yaml.Node) int {
	at := s.start(item)
	for {
		line := s.lineStart(at)
		if rest := strings.TrimLeft(s.text[line:at], " "); strings.HasPrefix(rest, "-") || line == 0 {
			return at - len(rest)
		}
		at = line - 1
	}
}

// blockEnd is the end of the last line of the entry at start, given that the next thing begins on
// the line at limit. Comments that are indented further than the entry are part of it.
func (s *source) blockEnd(start, limit int) int {
	column := start - s.lineStart(start)
	for limit > start {
		line := s.lineStart(limit - 1)
		text := strings.TrimRight(s.text[line:limit], " \t\r\n")
		comment := strings.HasPrefix(strings.TrimLeft(text, " "), "#") && strings.IndexByte(text, '#') <= column
		if line <= start || text != "" && text != "..." && text != "---" && !comment {
			break
		}
		limit = line
	}
	return limit
}
