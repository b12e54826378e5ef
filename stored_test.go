package reconcile_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/differ"
)

// storedReport has every key of format 1.
const storedReport = `{"format_version":1,"integration":"test","dry_run":false,"actions":[
{"id":"6d586f3a94df4859","verb":"set","target":"blue","scope":"web","subject":"web/db","stage":0,"kind":"change",
"diff":[{"path":"added","desired":"\"\u003cé\u003e\""},{"path":"dropped","current":"1"}],"outcome":"applied","note":"replaced"},
{"id":"539821063a42394f","verb":"set","target":"blue","subject":"old","stage":1,"kind":"removal","outcome":"applied"},
{"id":"2e2b7fdb9055a924","verb":"set","target":"green","subject":"post!","stage":0,"kind":"change","unit":"2e2b7fdb9055a924","outcome":"failed","reason":"boom"},
{"id":"4e8ce51f036e18d8","verb":"set","target":"green","subject":"record","stage":0,"kind":"bookkeeping","unit":"2e2b7fdb9055a924",
"outcome":"skipped","reason":"waits for set green post!, which was not carried out"},
{"id":"f3b15b88b46917dd","verb":"wait","target":"red","subject":"","stage":0,"kind":"notice","outcome":"noted"}],
"problems":[{"target":"red","scope":"shop","subject":"shop/db","message":"no access"}]}`

func TestStoredFormatOfAReport(t *testing.T) {
	var s script
	build := func() *reconcile.Plan {
		plan := planOf(s.action("blue", "web/db", func(a *reconcile.Action) {
			a.Scope, a.Note = "web", func() string { return "replaced" }
			a.Diff = []differ.Field{{Path: "added", Desired: `"<é>"`}, {Path: "dropped", Current: "1"}}
		}), s.action("blue", "old", removal, later))
		plan.AddUnit(s.action("green", "post!"), s.action("green", "record", func(a *reconcile.Action) { a.Kind = reconcile.Bookkeeping }))
		plan.Add(reconcile.Action{Verb: "wait", Target: "red", Kind: reconcile.Notice})
		plan.AddProblem(reconcile.Problem{Target: "red", Scope: "shop", Subject: "shop/db", Err: errors.New("no access")})
		return plan
	}
	report, _ := reconcile.Apply(t.Context(), build(), reconcile.Options{})
	if written, err := json.Marshal(report); string(written) != strings.ReplaceAll(storedReport, "\n", "") {
		t.Errorf("got %s, %v", written, err)
	}

	withLaterKeys := strings.ReplaceAll(storedReport, `"verb"`, `"later":{},"verb"`)
	for _, text := range []string{storedReport, withLaterKeys} {
		approved, err := reconcile.ReadSavedPlan(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		if report, _ := reconcile.Apply(t.Context(), build(), reconcile.Options{Approved: approved}); errors.Is(report.Err(), reconcile.ErrNotApproved) {
			t.Errorf("got %s", outcomes(report))
		}
	}
}
