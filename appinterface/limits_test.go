package appinterface_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
)

func TestLargeBundleIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bundle.json")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 512<<20+1)); err != nil {
		t.Fatal(err)
	}
	_, err := appinterface.Bundle(path, appinterface.Options{}).Open(t.Context())
	if !errors.Is(err, reconcile.ErrInvalid) || !strings.Contains(err.Error(), "bundle.json: over the limit of 512 MiB") {
		t.Errorf("got %v", err)
	}
}
