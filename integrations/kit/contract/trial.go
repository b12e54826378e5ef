package contract

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/secretreader"
	"github.com/qontract-go/reconcile/state"
)

// trial is one case under way. It gathers every output, to search for secrets at the end.
type trial struct {
	*testing.T
	scenario  Scenario
	output    transcript
	ownWrites atomic.Int64 // to the state and the secrets
}

func newTrial(t *testing.T, scenario Scenario) *trial {
	if scenario.New == nil || scenario.Writes == nil || scenario.FailReads == nil || scenario.FailWrites == nil || scenario.Target == "" || len(scenario.Secrets) == 0 {
		t.Fatal("a scenario needs New, Writes, Secrets, Target, FailReads and FailWrites")
	}
	tr := &trial{T: t, scenario: scenario}
	env := &tr.scenario.Env
	env.Logger = slog.New(slog.NewTextHandler(&tr.output, &slog.HandlerOptions{Level: slog.LevelDebug}))
	if env.State != nil {
		env.State = watchedState{env.State, &tr.ownWrites}
	}
	if env.SecretWriter != nil {
		env.SecretWriter = watchedSecrets{env.SecretWriter, &tr.ownWrites}
	}
	return tr
}

func (t *trial) writes() int { return t.scenario.Writes() + int(t.ownWrites.Load()) }

func (t *trial) integration() *integrations.Integration { return t.scenario.New(t.scenario.Env) }

func (t *trial) plan() (*reconcile.Plan, error) {
	plan, err := t.integration().Plan(t.Context())
	if err != nil {
		fmt.Fprintf(&t.output, "%+v\n", err)
		return plan, err
	}
	t.Cleanup(func() {
		if err := plan.Close(); err != nil {
			t.Errorf("closing the plan: %v", err)
		}
	})
	t.record(plan)
	return plan, nil
}

func (t *trial) mustPlan() *reconcile.Plan {
	t.Helper()
	plan, err := t.plan()
	if err != nil {
		t.Fatalf("planning failed: %v", err)
	}
	if problems := plan.Problems(); len(problems) > 0 {
		t.Fatalf("the plan has problems: %v", problems)
	}
	return plan
}

func (t *trial) apply(plan *reconcile.Plan, dryRun bool) (*reconcile.Report, error) {
	report, err := reconcile.Apply(t.Context(), plan, reconcile.Options{DryRun: dryRun, Logger: t.scenario.Env.Logger})
	fmt.Fprintf(&t.output, "%+v\n", err)
	t.record(report)
	return report, err
}

func (t *trial) repeats(action reconcile.Action) bool {
	return t.scenario.Repeats != nil && t.scenario.Repeats(action)
}

// pending lists the actions that a successful run would have settled.
func (t *trial) pending(plan *reconcile.Plan) []reconcile.Action {
	return slices.DeleteFunc(plan.Actions(), func(a reconcile.Action) bool {
		return a.Kind == reconcile.Bookkeeping || a.Kind == reconcile.Notice || t.repeats(a)
	})
}

func (t *trial) elsewhere(plan *reconcile.Plan) []reconcile.Action {
	return slices.DeleteFunc(t.pending(plan), func(a reconcile.Action) bool { return a.Target == t.scenario.Target })
}

type renderer interface {
	Render(io.Writer, reconcile.Format) error
}

func (t *trial) render(r renderer, format reconcile.Format) string {
	var text strings.Builder
	if err := r.Render(&text, format); err != nil {
		t.Errorf("rendering as %s: %v", format, err)
	}
	return text.String()
}

func (t *trial) record(r renderer) {
	for _, format := range []reconcile.Format{reconcile.Text, reconcile.JSON, reconcile.Markdown} {
		fmt.Fprintln(&t.output, t.render(r, format))
	}
}

func (t *trial) checkSecrecy() {
	for line := range strings.Lines(t.output.String()) {
		for _, secret := range t.scenario.Secrets {
			if strings.Contains(line, secret) || strings.Contains(line, base64.RawStdEncoding.EncodeToString([]byte(secret))) {
				t.Errorf("a secret shows in: %s", line)
			}
		}
	}
}

type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

type watchedState struct {
	state.Backend
	writes *atomic.Int64
}

func (w watchedState) Put(ctx context.Context, key string, object state.Object, condition state.Condition) error {
	w.writes.Add(1)
	return w.Backend.Put(ctx, key, object, condition)
}

func (w watchedState) Delete(ctx context.Context, key string) error {
	w.writes.Add(1)
	return w.Backend.Delete(ctx, key)
}

type watchedSecrets struct {
	secretreader.Writer
	writes *atomic.Int64
}

func (w watchedSecrets) Write(ctx context.Context, path string, fields map[string]secretreader.Value) error {
	w.writes.Add(1)
	return w.Writer.Write(ctx, path, fields)
}
