package integrations

import (
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/secretreader"
	"github.com/qontract-go/reconcile/state"
)

// Input is all that the desired-state step has, so that it can reach nothing but app-interface.
type Input struct {
	// Name is the integration's.
	Name string
	Data *appinterface.Snapshot
	// Now is when the run began.
	Now    time.Time
	Shard  Shard
	Logger *slog.Logger

	plan *reconcile.Plan
}

// AddProblem records invalid declarations. Use [appinterface.Snapshot.Errorf] to name their place.
func (in *Input) AddProblem(problems ...reconcile.Problem) { in.plan.AddProblem(problems...) }

// Disable is the "disable" field of a cluster, an organization or an account, for use in a query.
type Disable struct {
	Integrations []string `gql:"integrations"`
}

// Disables tells whether the named integration is listed. Underscores read as hyphens.
func (d Disable) Disables(integration string) bool {
	integration = strings.ReplaceAll(integration, "_", "-")
	return slices.ContainsFunc(d.Integrations, func(name string) bool { return strings.ReplaceAll(name, "_", "-") == integration })
}

// Run is what the planning step has: the parts of the [Env] but the source, with their defaults,
// and the plan to add to. Actions may go on using it until the plan is closed.
type Run struct {
	// Name is the integration's.
	Name string
	Plan *reconcile.Plan

	// Secrets reads each secret once in the run.
	Secrets      *secretreader.Reader
	SecretWriter secretreader.Writer
	Logger       *slog.Logger
	Metrics      Metrics
	// HTTPClient is nil for the shared pool.
	HTTPClient  *http.Client
	Now         func() time.Time
	Concurrency int
	Shard       Shard
	Toggles     Toggles

	data  *appinterface.Snapshot
	state state.Backend
}

func newRun(env Env, in *Input) *Run {
	return &Run{
		Name: in.Name, Plan: in.plan, Secrets: env.Secrets, SecretWriter: env.SecretWriter, Logger: env.Logger,
		Metrics: env.Metrics, HTTPClient: env.HTTPClient, Now: env.Now, Concurrency: env.Concurrency, Shard: env.Shard,
		Toggles: env.Toggles, data: in.Data, state: env.State,
	}
}

// State returns the records kept under a name, usually the integration's own.
func (r *Run) State(name string) (*state.Store, error) {
	if r.state == nil {
		return nil, lacks("State")
	}
	return state.New(r.state, name).WithConcurrency(r.Concurrency), nil
}

// Errorf blames a declared value, as [appinterface.Snapshot.Errorf] does.
func (r *Run) Errorf(path, field, format string, args ...any) error {
	return r.data.Errorf(path, field, format, args...)
}
