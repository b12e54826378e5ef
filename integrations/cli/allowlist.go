package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations/cli/internal/frame"
)

// allowList keeps a run to the schemas that its entry in integrations_v1 lists, and records those
// that the server says it has read.
type allowList struct {
	enforce bool
	dumpTo  string

	mu        sync.Mutex
	queried   map[string]bool
	allowed   []string // nil until loaded
	violation error
}

func (l *allowList) declare(flags *pflag.FlagSet) {
	l.queried = map[string]bool{}
	Switch(flags, &l.enforce, "validate-schemas", true, "query a server only for the schemas that the integration's own file lists")
	flags.StringVar(&l.dumpTo, "dump-schemas", "", "write the schemas that a server was queried for to `FILE`")
}

type declaredIntegration struct {
	Name    string   `gql:"name,required"`
	Schemas []string `gql:"schemas"`
}

func (l *allowList) load(ctx context.Context, data *appinterface.Snapshot, name string) error {
	if !l.enforce {
		return nil
	}
	all, err := appinterface.NewQuery[declaredIntegration]("integrations_v1", "/app-sre/integration-1.yml").List(ctx, data)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(all, func(i declaredIntegration) bool { return i.Name == name })
	if at < 0 || len(all[at].Schemas) == 0 {
		return &frame.ExitError{Code: exitNotDeclared, Cause: fmt.Errorf(
			"integrations_v1 has no %s with schemas; declare it in an /app-sre/integration-1.yml file, or give --no-validate-schemas", name)}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.allowed = all[at].Schemas
	return nil
}

func (l *allowList) check(schemas []string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var forbidden []string
	for _, schema := range schemas {
		l.queried[schema] = true
		if l.allowed != nil && !slices.Contains(l.allowed, schema) {
			forbidden = append(forbidden, schema)
		}
	}
	if len(forbidden) == 0 {
		return nil
	}
	l.violation = reconcile.Errorf(reconcile.ErrForbidden,
		"forbidden schemas: %s; add them to the schemas of the integration's file in app-interface", strings.Join(forbidden, ", "))
	return l.violation
}

// violated is the run's error once a forbidden schema was queried, even if the integration has
// made a mere problem of it.
func (l *allowList) violated() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.violation == nil {
		return nil
	}
	return &frame.ExitError{Code: exitForbiddenSchema, Cause: l.violation}
}

func (l *allowList) dump() error {
	if l.dumpTo == "" {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	names := slices.AppendSeq([]string{}, maps.Keys(l.queried))
	slices.Sort(names)
	text, err := json.Marshal(names)
	if err == nil {
		err = os.WriteFile(l.dumpTo, append(text, '\n'), 0o600)
	}
	if err != nil {
		return fmt.Errorf("--dump-schemas: %w", err)
	}
	return nil
}
