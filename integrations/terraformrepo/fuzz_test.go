package terraformrepo

import (
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"testing"

	"github.com/qontract-go/reconcile"
)

// A record that is accepted leaves the declaration alone, and once it is stored again depends on none.
func FuzzStoredRecord(f *testing.F) {
	for _, name := range []string{"testdata/record.json", "testdata/record-older.json"} {
		stored, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(stored)
	}
	f.Add([]byte(`{"name": "edge", "ref": "1", "app": {"name": "other"}, "delete": true}`))
	declaration := func() repo {
		return repo{Name: "edge", Ref: "2", App: &app{Name: "shop"}, Delete: new(false), TFVersion: "1.6.6"}
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		declared := declaration()
		record, err := decodeRecord("edge", stored, declared)
		if !reflect.DeepEqual(declared, declaration()) || err != nil && !errors.Is(err, reconcile.ErrInvalid) {
			t.Fatalf("the declaration is now %+v, and the error is %v", declared, err)
		}
		if err != nil {
			return
		}
		written, _ := json.Marshal(record)
		if again, err := decodeRecord("edge", written, repo{}); err != nil || !reflect.DeepEqual(again, record) {
			t.Errorf("%s is stored as %s, which reads as %+v, %v", stored, written, again, err)
		}
	})
}
