package validate_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/appinterface/validate"
	"github.com/qontract-go/reconcile/internal/testenv"
)

func TestSourceOpensAValidCheckoutOnly(t *testing.T) {
	type user struct {
		Login string `gql:"login"`
	}
	dir := testenv.WriteFiles(t, checkout())
	source := validate.Source(dir, validate.Options{})
	data, err := source.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}

	if err := os.WriteFile(filepath.Join(dir, "data/ana.yml"), []byte("$schema: /user.yml\nlogin: root\nrole: []"), 0o600); err != nil {
		t.Fatal(err)
	}
	faults := faultsOf(t, dir, "")
	if _, err := source.Open(t.Context()); !errors.Is(err, reconcile.ErrInvalid) || len(faults) != 2 || err.Error() != strings.Join(faults, "\n") {
		t.Errorf("got %v, want %q", err, faults)
	}

	users, err := appinterface.NewQuery[user]("users_v1", "/user.yml").List(t.Context(), data)
	if err != nil || len(users) != 1 || users[0].Login != "ana" || data.String() != dir {
		t.Errorf("%s has %v, %v", data, users, err)
	}
	if key, err := data.Resource(t.Context(), "/bo.pub"); err != nil || key.Content != "key" {
		t.Errorf("got %q, %v", key.Content, err)
	}
	tree, _ := data.Local()
	if _, err := fs.Stat(tree, "data/ana.yml"); err != nil {
		t.Error(err)
	}
}
