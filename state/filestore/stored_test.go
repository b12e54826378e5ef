package filestore_test

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/testenv"
	"github.com/qontract-go/reconcile/state"
)

func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	files, root := map[string]string{}, os.DirFS(dir)
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(root, name)
		files[name] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestStoredFormatOfFilesAndTheirNames(t *testing.T) {
	long := strings.Repeat("x", 200)
	values := map[string]int{"prod/org_1-a": 1, "Ana.b": 2, "a//../é+%": 3, long + "y": 4, long: 5}
	frozen := map[string]string{
		".lock":                              "",
		"mail/prod/org_1-a.state":            "{\"format\":1}\n1",
		"mail/%41na%2Eb.state":               "{\"format\":1,\"metadata\":{\"expire-at\":\"1800000000\"}}\n2",
		"mail/a/%/%2E%2E/%C3%A9%2B%25.state": "{\"format\":1}\n3",
		"mail/" + long + "+/y.state":         "{\"format\":1}\n4",
		"mail/" + long + ".state":            "{\"format\":1}\n5",
	}
	read, err := state.All[int](t.Context(), open(testenv.WriteFiles(t, frozen)), "")
	if diff := cmp.Diff(values, read); diff != "" || err != nil {
		t.Errorf("reading: %v\n%s", err, diff)
	}

	dir, metadata := t.TempDir(), map[string]map[string]string{"Ana.b": {"expire-at": "1800000000"}}
	for key, value := range values {
		if err := open(dir).SetWithMetadata(t.Context(), key, value, metadata[key]); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(frozen, filesIn(t, dir)); diff != "" {
		t.Errorf("writing:\n%s", diff)
	}
}

func TestStoredFormatOfALaterReleaseIsLeftAsItIs(t *testing.T) {
	const later = "{\"format\":2,\"metadata\":[]}\n1"
	dir := testenv.WriteFiles(t, map[string]string{"mail/a.state": later, "mail/corrupt.state": "{", "mail/empty.state": ""})
	store, ctx := open(dir), t.Context()
	for name, err := range map[string]error{
		"Set":    store.Set(ctx, "a", 2),
		"Add":    store.Add(ctx, "a", 2),
		"Update": state.Update(ctx, store, "a", func(n *int, _ bool) error { *n++; return nil }),
		"Delete": store.Delete(ctx, "a"),
	} {
		if !errors.Is(err, reconcile.ErrInvalid) || !strings.Contains(err.Error(), "a.state") {
			t.Errorf("%s gave %v", name, err)
		}
	}
	if err := errors.Join(store.Set(ctx, "corrupt", 3), store.Delete(ctx, "empty")); err != nil {
		t.Errorf("a corrupt file cannot be mended: %v", err)
	}
	if diff := cmp.Diff(map[string]string{".lock": "", "mail/a.state": later, "mail/corrupt.state": "{\"format\":1}\n3"}, filesIn(t, dir)); diff != "" {
		t.Error(diff)
	}
}
