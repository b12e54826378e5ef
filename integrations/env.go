// Package integrations holds what all integrations share: the [Env] that they run in, and the two
// steps that they are made of. Each subpackage is one integration, named as on the command line
// without the hyphens. The packages under kit are for writing your own, starting from [Definition].
package integrations

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/secretreader"
	"github.com/qontract-go/reconcile/state"
)

const defaultConcurrency = 10

// Env is the surroundings of an integration. Only Source is always needed. An Env may serve many
// integrations and runs at once.
type Env struct {
	// Source is opened once for each run.
	Source appinterface.Source
	// Secrets is read afresh in each run.
	Secrets *secretreader.Reader
	// SecretWriter is for the integrations that copy their outputs to Vault.
	SecretWriter secretreader.Writer
	// State holds the records of all integrations.
	State state.Backend
	// Logger gets warnings about what is passed over. The default discards them.
	Logger *slog.Logger
	// Metrics gets counters and gauges. The default discards them.
	Metrics Metrics
	// HTTPClient carries requests to services. The default is a shared pool.
	HTTPClient *http.Client
	// Now is the clock. The default is [time.Now].
	Now func() time.Time
	// Concurrency is the most reads in flight at once. The default is 10.
	Concurrency int
	// Shard is this process's share of the work. The default is all of it.
	Shard Shard
	// Toggles switches features. By default each has the value that its integration chose.
	Toggles Toggles
	// Targets, if any, limits plans to these targets and, where it can, what is read for them.
	Targets []string
}

// Labels are a metric's labels.
type Labels map[string]string

// Metrics takes measurements under their Prometheus names. A name always comes with the same label
// names. It is safe for concurrent use.
type Metrics interface {
	// Add increases a counter.
	Add(name string, labels Labels, delta float64)
	// Set sets a gauge.
	Set(name string, labels Labels, value float64)
}

// Toggle is a question to [Toggles].
type Toggle struct {
	Name string
	// Default is the answer for a toggle that is not known.
	Default bool
	// Cluster, if set, is the cluster that the question is about.
	Cluster string
}

// Toggles says which features are on. It is safe for concurrent use.
type Toggles interface {
	Enabled(ctx context.Context, toggle Toggle) bool
}

// withDefaults fills in what was left out, and gives the secrets an empty cache.
func (e Env) withDefaults() Env {
	e.Secrets = cmp.Or(e.Secrets, secretreader.New(absent{})).Snapshot()
	e.Logger = cmp.Or(e.Logger, slog.New(slog.DiscardHandler))
	if e.SecretWriter == nil {
		e.SecretWriter = absent{}
	}
	if e.Metrics == nil {
		e.Metrics = absent{}
	}
	if e.Toggles == nil {
		e.Toggles = absent{}
	}
	if e.Now == nil {
		e.Now = time.Now
	}
	if e.Concurrency <= 0 {
		e.Concurrency = defaultConcurrency
	}
	return e
}

// absent stands in for the parts of an Env that were left out.
type absent struct{}

func (absent) Add(string, Labels, float64) {}

func (absent) Set(string, Labels, float64) {}

func (absent) Enabled(_ context.Context, toggle Toggle) bool { return toggle.Default }

func (absent) Fetch(context.Context, string, int) (secretreader.Secret, error) {
	return secretreader.Secret{}, lacks("Secrets")
}

func (absent) Write(context.Context, string, map[string]secretreader.Value) error {
	return lacks("SecretWriter")
}

func lacks(part string) error {
	return reconcile.Errorf(reconcile.ErrInvalid, "the Env has no %s", part)
}
