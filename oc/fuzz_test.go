package oc

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode"

	"github.com/qontract-go/reconcile"
)

// What is hashed is the manifest's own content as ASCII JSON, which read as a manifest has the same hash.
func FuzzHashCoversTheManifest(f *testing.F) {
	for _, spec := range []string{
		"{a: [1, 1.0, 1.0e-7, 1.0e+22, -0.0, 0x10, 123456789012345678901234567890, no, ~], é: \"\\U0001F600\\x7f\\n\"}",
		"\n  1: a\n  yes: &b {c: d}\n  ~: {<<: *b}\n",
		"1\n---\nkind: Secret\napiVersion: v1\nmetadata: {name: b}\nstringData: {a: b}\n",
	} {
		f.Add(spec)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		objects, err := ParseAll([]byte("apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nspec: " + spec))
		if err != nil && !errors.Is(err, reconcile.ErrInvalid) {
			t.Fatalf("%v has no category", err)
		}
		for _, object := range objects {
			hashed := new(canonicalWriter).write(object)
			var read Object
			if err := json.Unmarshal(hashed, &read); err != nil || strings.ContainsFunc(string(hashed), func(r rune) bool { return r >= unicode.MaxASCII }) {
				t.Fatalf("%s is hashed: %v", hashed, err)
			}
			if object.Kind() != "Widget" {
				continue // Other kinds leave fields out.
			}
			if !(Object{fields: tree{"spec": read.fields["spec"]}}).Equal(Object{fields: tree{"spec": object.fields["spec"]}}) {
				t.Errorf("%#v is hashed as %s", object.fields["spec"], hashed)
			}
			if again, err := Parse(hashed); err != nil || object.numbered == nil && again.Hash() != object.Hash() {
				t.Errorf("%s has another hash when it is read as a manifest: %v", hashed, err)
			}
		}
	})
}
