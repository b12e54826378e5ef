package yamltree

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
)

func FuzzJSONAgreesWithTheStandardLibrary(f *testing.F) {
	for _, text := range []string{`{"a": [1e3, -0, 1.5, true, null], "": {"\ud83d\ude00": "\u00e9\n"}}`, `[1,]`, `{"a" 1}`, `{"a":1,"a":2}`, `1 2`} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if !utf8.Valid(data) || bytes.HasPrefix(data, []byte("\ufeff")) || len(bytes.TrimSpace(data)) == 0 {
			t.Skip()
		}
		root, err := ParseJSON(data, MaxDepth)
		if err != nil && (strings.Contains(err.Error(), "duplicate key") || strings.Contains(err.Error(), "nested more than")) {
			return
		}
		if valid := json.Valid(data); valid != (err == nil) {
			t.Fatalf("%q: valid is %v, and the error is %v", data, valid, err)
		}
		var want any
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err == nil && (decoder.Decode(&want) != nil || !reflect.DeepEqual(asDecodedJSON(&root), want)) {
			t.Fatalf("%q: got %#v, want %#v", data, asDecodedJSON(&root), want)
		}
	})
}

func asDecodedJSON(n *Node) any {
	switch n.Kind {
	case Null:
		return nil
	case Bool:
		return n.Bool()
	case String:
		return n.Text
	case List:
		list := []any{}
		for i := range n.Items {
			list = append(list, asDecodedJSON(&n.Items[i]))
		}
		return list
	case Mapping:
		fields := map[string]any{}
		for i := range n.Items {
			fields[n.Items[i].Key] = asDecodedJSON(&n.Items[i])
		}
		return fields
	default:
		return json.Number(n.Text)
	}
}

// The other library reads YAML 1.1 too, with its own code for types, aliases and merge keys.
func FuzzYAMLAgreesWithAnotherLibrary(f *testing.F) {
	for _, text := range []string{
		"base: &base {x: 0x1F, z: [-1.5e+3, no, ~, 010, 1_000, 0b11, .inf]}\nother:\n  <<: *base\n  x: '1'\n",
		"- &a text\n- *a\n- |\n  two\n  lines\n- >-\n  one\n  line\n- \"\\u00e9\"\n- !!str 1\n- !!int '2'\n",
		"a: &a {k: 1}\nb: &b {k: 2, l: 3}\nc: {<<: [*a, *b]}\n",
	} {
		f.Add(text)
	}
	// There, a merge overrides the keys before it, the tag ! makes text, an anchor's name ends at
	// a sign, and ? and : have an older meaning between brackets.
	differs := regexp.MustCompile(`(?s)[^:{\s]\s*<<|[&*][\w-]*[^\w\s,\]}-]|(^|[^!])!([^!]|$)|[\[{].*(\?|:\S|[\[{,]\s*:)`)
	f.Fuzz(func(t *testing.T, text string) {
		documents, err := ParseYAML([]byte(text))
		var other any
		if err != nil || len(documents) != 1 || yamlv2.Unmarshal([]byte(text), &other) != nil || other == nil || documents[0].Kind < List || differs.MatchString(text) {
			t.Skip()
		}
		if err := agree(&documents[0], other); err != nil {
			t.Fatalf("%q: %v", text, err)
		}
	})
}

func agree(n *Node, other any) error {
	same := false
	switch other := other.(type) {
	case []any:
		same = n.Kind == List && len(n.Items) == len(other)
		for i := 0; same && i < len(other); i++ {
			if err := agree(&n.Items[i], other[i]); err != nil {
				return err
			}
		}
	case map[any]any:
		same = n.Kind == Mapping && len(n.Items) >= len(other)
		for key, value := range other {
			if name, isText := key.(string); same && isText {
				if item := n.Get(name); item == nil {
					same = false
				} else if err := agree(item, value); err != nil && item.KeyKind == String {
					return err
				}
			}
		}
	default:
		same = scalarsAgree(n, other)
	}
	if !same {
		return fmt.Errorf("line %d is %s %q, and the other library gives %#v", n.Line, n.Kind, n.Text, other)
	}
	return nil
}

func scalarsAgree(n *Node, other any) bool {
	text, isText := other.(string)
	switch n.Kind {
	case Null:
		return other == nil
	case Bool:
		return other == n.Bool()
	case String: // It also takes y, 1e3, 0o7 and dates for other than text.
		return text == n.Text || !isText && other != nil
	case Int, Float:
		if isText { // It has no base 60, and no numbers over 64 bits.
			return text == n.Text && (strings.Contains(text, ":") || math.Abs(n.Float()) > math.MaxInt64/2 || strings.Contains(text, "_"))
		}
		if number, isFloat := other.(float64); isFloat {
			return number == n.Float() || math.IsNaN(number) && math.IsNaN(n.Float()) || n.Kind == Int && !n.Int().IsInt64()
		}
		return n.Kind == Int && n.Int().String() == fmt.Sprint(other)
	default:
		return false
	}
}
