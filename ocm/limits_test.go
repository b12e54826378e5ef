package ocm_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/ocm"
)

func TestAlternativesCannotTakeTooManyRequests(t *testing.T) {
	thousand := ocm.In("id", ids(1000)...)
	if searches, err := ocm.Or(slices.Repeat([]ocm.Filter{thousand}, 1001)...).Searches(); len(searches) > 0 || !errors.Is(err, reconcile.ErrInvalid) {
		t.Errorf("got %d searches, %v", len(searches), err)
	}
}
