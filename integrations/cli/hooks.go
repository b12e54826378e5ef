package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/kit/unleash"
	"github.com/qontract-go/reconcile/secretreader"
)

// Hooks connect a run to what outlives it, such as the loop. All are optional.
type Hooks struct {
	// Logger takes the place of the log on Stderr, and so of --log-level.
	Logger *slog.Logger
	// Metrics goes into the Env.
	Metrics integrations.Metrics
	// Toggles goes into the Env, in place of [Environ.Toggles].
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

// Toggles returns a client of the Unleash that UNLEASH_API_URL and UNLEASH_CLIENT_ACCESS_TOKEN
// name, or nil unless both are set. It contacts nothing yet. The client and logger may be nil.
func (e Environ) Toggles(client *http.Client, logger *slog.Logger) (integrations.Toggles, error) {
	address, token := e.Get("UNLEASH_API_URL"), e.Get("UNLEASH_CLIENT_ACCESS_TOKEN")
	if address == "" || token == "" {
		return nil, nil
	}
	toggles, err := unleash.New(address, unleash.Options{Token: secretreader.NewValue(token), HTTPClient: client, Logger: logger})
	if err != nil {
		return nil, fmt.Errorf("UNLEASH_API_URL: %w", err)
	}
	return toggles, nil
}

func (s *setup) enabled(ctx context.Context, toggle integrations.Toggle) bool {
	if s.toggles == nil {
		return toggle.Default
	}
	return s.toggles.Enabled(ctx, toggle)
}
