package statetest_test

import (
	"context"
	"strings"
	"testing"

	"github.com/qontract-go/reconcile/state"
	"github.com/qontract-go/reconcile/state/statetest"
)

func TestMemoryConforms(t *testing.T) { statetest.Run(t, &state.Memory{}) }

type careless struct{ state.Memory }

func (c *careless) Put(ctx context.Context, key string, object state.Object, _ state.Condition) error {
	return c.Memory.Put(ctx, key, object, state.Condition{})
}

func TestABackendThatIgnoresTheConditionFails(t *testing.T) {
	err := statetest.Check(t.Context(), &careless{})
	for _, want := range []string{"of racing create-only writers one wins: 8 writers won", "a stale version is refused"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
