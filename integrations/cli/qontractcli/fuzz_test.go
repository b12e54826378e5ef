package qontractcli

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
)

// A report's JSON and YAML hold nothing that a terminal acts on, and read back in other libraries.
func FuzzReportDataReadsBack(f *testing.F) {
	for _, text := range []string{"no", "4.10", "a\x1b[2J\u202e\U000e0001", "two\n\tlines\n", "\u0085\ufeff\x7f", "<<", "1:30"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip()
		}
		for format, read := range map[string]func([]byte, any) error{formatJSON: json.Unmarshal, formatYAML: yamlv2.Unmarshal} {
			row := map[string]any{text: text}
			var out strings.Builder
			var back []map[string]any
			if err := (output{format: format}).encode(&out, []any{row}); err != nil {
				t.Fatalf("%q as %s: %v", text, format, err)
			}
			if err := read([]byte(out.String()), &back); err != nil || len(back) != 1 || !maps.Equal(back[0], row) || strings.ContainsFunc(out.String(), isInvisible) {
				t.Errorf("%q is printed as %q, and read as %#v, %v", text, out.String(), back, err)
			}
		}
	})
}
