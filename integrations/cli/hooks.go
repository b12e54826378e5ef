package cli

import (
	"context"
	"log/slog"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations"
)

// Hooks connect a run to what outlives it, such as the loop. All are optional.
type Hooks struct {
	// Logger takes the place of the log on Stderr, and so of --log-level.
	Logger *slog.Logger
	// Metrics goes into the Env.
	Metrics integrations.Metrics
	// Toggles goes into the Env, in place of the Unleash that the environment names.
	Toggles integrations.Toggles
	// OnReport gets the report, unless the run was skipped or could not be planned.
	OnReport func(*reconcile.Report)
	// Abort is [reconcile.Options.Abort].
	Abort <-chan struct{}
}

// Check parses a command line as [App.Run] would, and runs nothing. It tells whether the line is a
// dry run. A mistake is printed on Stderr, and ok is false.
func (a App) Check(ctx context.Context, args []string) (dryRun, ok bool) {
	a.run(ctx, args, func(_ context.Context, r *run) error {
		dryRun, ok = r.flags.dryRun, true
		return nil
	})
	return dryRun, ok
}

func (s *setup) enabled(ctx context.Context, toggle integrations.Toggle) bool {
	if s.toggles == nil {
		return toggle.Default
	}
	return s.toggles.Enabled(ctx, toggle)
}
