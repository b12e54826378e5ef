package digest_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/qontract-go/reconcile/internal/digest"
)

// Two values with one digest would let early exit skip a change.
func FuzzDigestsDifferAsValuesDo(f *testing.F) {
	f.Add(`{"a": ["b", "c"], "d": null}`, `{"d": null, "a": ["b", "c"]}`)
	f.Add(`["ab", "c"]`, `["a", "bc"]`)
	f.Add(`[[], [true]]`, `[[true], {}]`)
	f.Fuzz(func(t *testing.T, first, second string) {
		var a, b any
		if json.Unmarshal([]byte(first), &a) != nil || json.Unmarshal([]byte(second), &b) != nil {
			a, b = map[string]string{first: second}, map[string]string{second: first}
		}
		x, errX := digest.Of(a)
		y, errY := digest.Of(b)
		textA, _ := json.Marshal(a)
		textB, _ := json.Marshal(b)
		if same := reflect.DeepEqual(a, b) && string(textA) == string(textB); errX == nil && errY == nil && same != (x == y) { // The text tells 0 from -0.
			t.Errorf("%s has %s, and %s has %s", first, x, second, y)
		}
	})
}
