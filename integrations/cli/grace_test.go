package cli_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/internal/testenv"
)

// oneWrite is an integration of a type of its own, with a single action.
type oneWrite func(context.Context) error

func (oneWrite) Name() string { return "one-write" }

func (w oneWrite) Plan(context.Context) (*reconcile.Plan, error) {
	plan := reconcile.NewPlan(w.Name())
	plan.Add(reconcile.Action{Verb: "write", Target: "prod", Subject: "x", Do: w})
	return plan, nil
}

func TestGraceSecondsBoundsTheWriteInFlight(t *testing.T) {
	checkout := testenv.WriteFiles(t, map[string]string{"data/role.yml": "$schema: /access/role-1.yml\nname: sre"})
	for variable, want := range map[string]time.Duration{"": 20 * time.Second, "600": 10 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			start := time.Now()
			hang := oneWrite(func(ctx context.Context) error {
				interrupt()
				<-ctx.Done()
				return ctx.Err()
			})
			app := cli.App{
				Commands: []cli.Command{{Name: hang.Name(), Setup: cli.Simple(func(integrations.Env, struct{}) oneWrite { return hang })}},
				Environ:  cli.Environ{"QONTRACT_GRACE_SECONDS=" + variable},
			}
			if code := app.Run(ctx, []string{"--data", checkout, hang.Name()}); code != 1 || time.Since(start) != want {
				t.Errorf("exit %d after %v, want 1 after %v", code, time.Since(start), want)
			}
		})
	}
}
