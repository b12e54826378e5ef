package appinterface_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
)

type fuzzedFile struct {
	Flag   *bool             `gql:"flag"`
	Count  int               `gql:"count"`
	Share  float64           `gql:"share"`
	Labels appinterface.JSON `gql:"labels"`
	Items  []struct {
		Count int `gql:"count,required"`
	} `gql:"items"`
}

// A datafile gives the same values as the JSON that it is bundled into, and its faults are categorised.
func FuzzDatafileReadsAsItsBundle(f *testing.F) {
	f.Add("flag: yes\ncount: 0x10\nshare: 1:30.5\nitems: [{count: 1_000}, {count: 2.0}]\n")
	f.Add("labels: &a {b: [no, ~, -0.0, 1.0e+21, \"\\u2028\\x01\"], 10: x, 9: y, yes: z}\nother: *a\n")
	f.Add("count: '1'\nitems: [~]\n")
	type holder struct {
		Whole appinterface.JSON `gql:"file"`
	}
	bundle := filepath.Join(f.TempDir(), "bundle.json")
	f.Fuzz(func(t *testing.T, text string) {
		read := func(source appinterface.Source) ([]fuzzedFile, []holder, error) {
			data, err := source.Open(t.Context())
			if err != nil {
				return nil, nil, err
			}
			files, err := appinterface.NewQuery[fuzzedFile]("files_v1", "/file-1.yml").List(t.Context(), data)
			holders, holderErr := appinterface.NewQuery[holder]("holders_v1", "/holder-1.yml").List(t.Context(), data)
			return files, holders, errors.Join(err, holderErr)
		}
		want, holders, err := read(appinterface.Memory(map[string]string{
			"data/a.yml": "$schema: /file-1.yml\n" + text,
			"data/b.yml": "$schema: /holder-1.yml\nfile: {$ref: /a.yml}\n",
		}))
		if err != nil {
			if !errors.Is(err, reconcile.ErrInvalid) {
				t.Fatalf("%v has no category", err)
			}
			return
		}
		if len(want) != 1 || strings.Contains(text, "$ref") {
			t.Skip()
		}
		if !json.Valid([]byte(holders[0].Whole)) {
			t.Fatalf("%q is not JSON", holders[0].Whole)
		}
		if want[0].Flag != nil && strings.Contains(string(holders[0].Whole), `"flag":"`) {
			t.Skip() // Only a checkout takes y and n for booleans.
		}
		if err := os.WriteFile(bundle, []byte(`{"data": {"/a.yml": `+holders[0].Whole+`}}`), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, _, err := read(appinterface.Bundle(bundle, appinterface.Options{})); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, and bundled as %s it gives %+v, %v", text, want, holders[0].Whole, got, err)
		}
	})
}
