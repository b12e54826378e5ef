package reconcile_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/qontract-go/reconcile"
)

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessSavedPlanIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("reads 256 MiB")
	}
	if _, err := reconcile.ReadSavedPlan(endless{}); !errors.Is(err, reconcile.ErrInvalid) || !strings.Contains(err.Error(), "limit of 256 MiB") {
		t.Errorf("got %v", err)
	}
}
