package yamltree

import (
	"strings"
	"testing"
)

func TestSyntaxErrorNamesItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"a:\n\tb: 1\n":                "line 2: found character that cannot start any token; the line is indented with a tab",
		"// note\n{\n  \"a\": 1\n}\n": "line 1 starts with //",
		strings.Repeat("[", 20_000):   "line 1: nested more than 100 deep",
	} {
		if _, err := ParseYAML([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}
