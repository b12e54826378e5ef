package reconcile_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/qontract-go/reconcile"
)

func TestAbortGivesNoGrace(t *testing.T) {
	for name, cancelledFirst := range map[string]bool{"alone": false, "during the grace period": true} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				never := func(context.Context) error { t.Error("a write started after the abort"); return nil }
				plan := reconcile.NewPlan("demo")
				plan.AddUnit(
					reconcile.Action{Verb: "slow", Target: "a", Do: func(ctx context.Context) error { <-ctx.Done(); return nil }},
					reconcile.Action{Verb: "rest", Target: "a", Do: never},
				)
				plan.Add(reconcile.Action{Verb: "next", Target: "a", Do: never})
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				if cancelledFirst {
					time.AfterFunc(time.Second, cancel)
				}
				abort := make(chan struct{})
				time.AfterFunc(2*time.Second, func() { close(abort) })

				start := time.Now()
				report, err := reconcile.Apply(ctx, plan, reconcile.Options{Abort: abort})
				if took := time.Since(start); took != 2*time.Second || !errors.Is(err, context.Canceled) || report.Results[2].Outcome != reconcile.Skipped {
					t.Errorf("took %v, and gave %v and %+v", took, err, report.Results)
				}
			})
		})
	}
}
