package oc_test

import (
	"encoding/json"
	"testing"

	"github.com/qontract-go/reconcile/internal/testenv"
	"github.com/qontract-go/reconcile/oc"
)

func vectors[T any](t *testing.T, file string) (cases []T) {
	t.Helper()
	if err := json.Unmarshal(testenv.ReadReference(t, "vectors", file), &cases); err != nil || len(cases) == 0 {
		t.Fatalf("no cases in %s: %v", file, err)
	}
	return cases
}

func TestHashVectors(t *testing.T) {
	for _, c := range vectors[struct {
		Name, Canonical, Sha256sum string
		Object                     json.RawMessage
	}](t, "sha256sum.json") {
		t.Run(c.Name, func(t *testing.T) {
			var decoded oc.Object
			must(t, json.Unmarshal(c.Object, &decoded))
			for how, o := range map[string]oc.Object{"decoded": decoded, "parsed": parse(t, string(c.Object))} {
				if o.Hash() != c.Sha256sum {
					t.Errorf("%s: hashed\n%s\nwant\n%s", how, oc.CanonicalText(o), c.Canonical)
				}
			}
		})
	}
}

func TestComparisonVectors(t *testing.T) {
	// Where qontract-reconcile applies for ever, or overlooks drift.
	deliberate := map[string]bool{
		"memory-other-spelling": true, "cpu-decimal-truncated": true, "sidecar-prepended": true, "pull-secret-prepended": true,
		"desired-null-absent-live": true, "live-key-renamed": true, "desired-float-live-integer": true, "desired-status-differs": true,
	}
	for _, c := range vectors[struct {
		Name, Integration, Verdict string
		Current, Desired           oc.Object
	}](t, "three-way-diff.json") {
		t.Run(c.Name, func(t *testing.T) {
			equal(t, oc.UpToDate(c.Current, c.Desired, c.Integration), (c.Verdict == "no-op") != deliberate[c.Name])
		})
	}
}
