package state_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/state"
)

func wantError(t *testing.T, err, category error, text string) {
	t.Helper()
	if !errors.Is(err, category) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %q in the category %q", err, text, category)
	}
}

func TestCorruptJSONIsAnErrorNamingTheKey(t *testing.T) {
	for _, text := range []string{`{"a": `, ``, `1 2`, `"text"`} {
		var backend state.Memory
		backend.Seed("mail/bad", text)
		backend.Seed("mail/good", "1")
		store := state.New(&backend, "mail")

		_, _, err := state.Get[int](t.Context(), store, "bad")
		wantError(t, err, reconcile.ErrInvalid, `"mail/bad"`)
		values, err := state.All[int](t.Context(), store, "")
		wantError(t, err, reconcile.ErrInvalid, `"mail/bad"`)
		err = state.Update(t.Context(), store, "bad", func(*int, bool) error { return nil })
		wantError(t, err, reconcile.ErrInvalid, `"mail/bad"`)
		if values != nil || backend.Writes() != nil {
			t.Errorf("got values %v and writes %v", values, backend.Writes())
		}
	}
}

func TestForbiddenIsNeverAbsent(t *testing.T) {
	var backend state.Memory
	backend.Seed("mail/a", "1")
	backend.Fail(state.OpGet, "", reconcile.ErrForbidden)
	store := state.New(&backend, "mail")

	_, err := store.Exists(t.Context(), "a")
	wantError(t, err, reconcile.ErrForbidden, `"mail/a"`)
	_, err = state.All[int](t.Context(), store, "")
	wantError(t, err, reconcile.ErrForbidden, `"mail/a"`)

	backend.Fail(state.OpGet, "", nil)
	if found, err := store.Exists(t.Context(), "a"); !found || err != nil {
		t.Errorf("after healing: %v, %v", found, err)
	}
}

func TestAnEmptyNameListsEveryKeyWhole(t *testing.T) {
	var backend state.Memory
	backend.Seed("x/state-1", "1")
	backend.Seed("x/x/x", "2")
	keys, err := state.New(&backend, "").List(t.Context(), "")
	if diff := cmp.Diff([]string{"x/state-1", "x/x/x"}, keys); diff != "" || err != nil {
		t.Error(diff, err)
	}
	keys, err = state.New(&backend, "x").List(t.Context(), "x")
	if diff := cmp.Diff([]string{"x/x"}, keys); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestUpdate(t *testing.T) {
	failure := errors.New("the work failed")
	for name, c := range map[string]struct {
		change  func(*map[string]int, bool) error
		want    string
		wantErr error
	}{
		"an edit in place is stored": {change: func(m *map[string]int, _ bool) error { (*m)["n"] = 3; return nil }, want: `{"n":3}`},
		"no change writes nothing":   {change: func(*map[string]int, bool) error { return nil }, want: `{"n": 1}`},
		"keeping writes nothing":     {change: func(m *map[string]int, _ bool) error { (*m)["n"] = 3; return state.ErrKeep }, want: `{"n": 1}`},
		"an error writes nothing":    {change: func(m *map[string]int, _ bool) error { (*m)["n"] = 3; return failure }, want: `{"n": 1}`, wantErr: failure},
	} {
		t.Run(name, func(t *testing.T) {
			var backend state.Memory
			backend.Seed("mail/a", `{"n": 1}`)
			err := state.Update(t.Context(), state.New(&backend, "mail"), "a", c.change)
			if got := backend.Contents()["mail/a"]; got != c.want || !errors.Is(err, c.wantErr) {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
}

func TestUpdateGivesUpOnEndlessConflicts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var backend state.Memory
		backend.Fail(state.OpPut, "mail/a", reconcile.ErrConflict)
		err := state.Update(t.Context(), state.New(&backend, "mail"), "a", func(*int, bool) error { return nil })
		wantError(t, err, reconcile.ErrConflict, `"mail/a"`)
	})
}

func TestBadInputIsRefusedBeforeTheBackend(t *testing.T) {
	var backend state.Memory
	ctx, store := t.Context(), state.New(&backend, "mail")
	for text, err := range map[string]error{
		"not empty":         store.Set(ctx, "", 1),
		"UTF-8":             store.Delete(ctx, "\xff"),
		"limit is 1018":     store.Add(ctx, strings.Repeat("k", 1014), 1),
		"limit is 33554432": store.Set(ctx, "a", strings.Repeat("v", 32<<20)),
		"unsupported type":  store.Set(ctx, "a", make(chan int)),
		`"Upper"`:           store.SetWithMetadata(ctx, "a", 1, map[string]string{"Upper": "x"}),
		`"two-lines"`:       store.SetWithMetadata(ctx, "a", 1, map[string]string{"two-lines": "x\ny"}),
		"limit is 2048":     store.SetWithMetadata(ctx, "a", 1, map[string]string{"big": strings.Repeat("x", 2048)}),
		"no state backend":  state.New(nil, "mail").Set(ctx, "a", 1),
	} {
		wantError(t, err, reconcile.ErrInvalid, text)
	}
	if calls := backend.Calls(); len(calls) > 0 {
		t.Errorf("the backend got %v", calls)
	}
}
