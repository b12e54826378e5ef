package integrations

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
)

// Definition is an integration in two steps. D is what is declared for one target.
type Definition[D any] struct {
	// Name is the name on the command line, such as "ocm-groups".
	Name string
	// Desired reads app-interface and contacts nothing else. It returns, by target, everything from
	// there that Plan will use, as plain data: equal values must mean that the declarations are the
	// same. An integration that can only plan its targets together returns a single entry.
	Desired func(ctx context.Context, in *Input) (map[string]D, error)
	// Plan reads the targets and adds actions and problems to run.Plan. It writes nothing. It may be
	// given only some of the targets, so one that is missing from desired is left alone.
	Plan func(ctx context.Context, run *Run, desired map[string]D) error
}

// Integration is a [Definition] in an [Env]. It is a [reconcile.Integration], and is safe for
// concurrent use.
type Integration struct {
	name    string
	env     Env
	desired func(context.Context, *Input) (map[string]any, error)
	plan    func(context.Context, *Run, map[string]any) error
}

// New puts a definition in an environment.
func New[D any](env Env, def Definition[D]) *Integration {
	return &Integration{
		name: def.Name,
		env:  env,
		desired: func(ctx context.Context, in *Input) (map[string]any, error) {
			desired, err := def.Desired(ctx, in)
			targets := make(map[string]any, len(desired))
			for target, declared := range desired {
				targets[target] = declared
			}
			return targets, err
		},
		plan: func(ctx context.Context, run *Run, targets map[string]any) error {
			desired := make(map[string]D, len(targets))
			for target, declared := range targets {
				desired[target], _ = declared.(D) // fails only for a nil interface, which is the zero D
			}
			return def.Plan(ctx, run, desired)
		},
	}
}

// narrow keeps the named targets. A name that is not among them may be work that spans them, which
// needs them all.
func narrow(desired map[string]any, targets []string, logger *slog.Logger) map[string]any {
	if len(targets) == 0 {
		return desired
	}
	narrowed := make(map[string]any, len(targets))
	for _, target := range targets {
		declared, ok := desired[target]
		if !ok {
			logger.Warn(fmt.Sprintf("nothing is declared for the target %q", target))
			return desired
		}
		narrowed[target] = declared
	}
	return narrowed
}

// Name is the integration's name on the command line.
func (i *Integration) Name() string { return i.name }

// Desired is what app-interface declares for an integration.
type Desired struct {
	// Targets holds each target's declarations, in a type that is the integration's own. They are
	// for comparing with those of another source, by [reflect.DeepEqual].
	Targets map[string]any
	// Problems are the declarations that are invalid.
	Problems []reconcile.Problem
}

// Desired takes the first step alone, and contacts nothing but the source.
func (i *Integration) Desired(ctx context.Context) (Desired, error) {
	in, err := i.open(ctx, i.env.withDefaults())
	if err != nil {
		return Desired{}, err
	}
	targets, err := i.desired(ctx, in)
	if err != nil {
		return Desired{}, err
	}
	return Desired{Targets: targets, Problems: in.plan.Problems()}, nil
}

// DesiredAt is [Integration.Desired] for another source, such as an older checkout. It logs nothing,
// since its warnings would pass for those of the integration's own source.
func (i *Integration) DesiredAt(ctx context.Context, source appinterface.Source) (Desired, error) {
	other := *i
	other.env.Source, other.env.Logger = source, nil
	return other.Desired(ctx)
}

// ChangedSince lists, in order, the targets that are new or are declared differently.
func (d Desired) ChangedSince(before Desired) []string {
	var changed []string
	for target, declared := range d.Targets {
		if old, ok := before.Targets[target]; !ok || !reflect.DeepEqual(old, declared) {
			changed = append(changed, target)
		}
	}
	slices.Sort(changed)
	return changed
}

// Plan is one run: it pins the source, starts with empty caches, and takes both steps.
func (i *Integration) Plan(ctx context.Context) (*reconcile.Plan, error) {
	return i.PlanSelected(ctx, func(Desired) ([]string, error) { return nil, nil })
}

// PlanSelected is [Integration.Plan] with a choice between the two steps, as early exit needs. The
// second step is given the targets that choose names, or all if it names none. An error of choose
// is returned before any target has been contacted.
func (i *Integration) PlanSelected(ctx context.Context, choose func(Desired) ([]string, error)) (_ *reconcile.Plan, err error) {
	env := i.env.withDefaults()
	in, err := i.open(ctx, env)
	if err != nil {
		return nil, err
	}
	plan, handedOver := in.plan, false
	defer func() {
		if !handedOver {
			err = errors.Join(err, plan.Close())
		}
	}()
	targets, err := i.desired(ctx, in)
	if err != nil {
		return nil, err
	}
	targets = narrow(targets, env.Targets, in.Logger)
	chosen, err := choose(Desired{Targets: targets, Problems: plan.Problems()})
	if err != nil {
		return nil, err
	}
	if err := i.plan(ctx, newRun(env, in), narrow(targets, chosen, in.Logger)); err != nil {
		return nil, err
	}
	// The reads that a cancellation cut short would each show as a problem.
	if ctx.Err() != nil {
		return nil, reconcile.Errorf(ctx.Err(), "planning stopped: %w", context.Cause(ctx))
	}
	handedOver = true
	if len(env.Targets) == 0 {
		return plan, nil
	}
	return plan.ForTargets(env.Targets...), nil
}

func (i *Integration) open(ctx context.Context, env Env) (*Input, error) {
	if env.Source == nil {
		return nil, lacks("Source")
	}
	if err := env.Shard.Validate(); err != nil {
		return nil, err
	}
	data, err := env.Source.Open(ctx)
	if err != nil {
		return nil, err
	}
	return &Input{Name: i.name, Data: data, Now: env.Now(), Shard: env.Shard, Logger: env.Logger, plan: reconcile.NewPlan(i.name)}, nil
}
