package reconcile

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"
)

const (
	defaultConcurrency = 10
	defaultGrace       = 20 * time.Second
)

// Options steer [Apply]. The zero value applies the plan under the default deletion budget.
type Options struct {
	// DryRun performs only notices. Every other action is reported as skipped or withheld.
	DryRun bool
	// Concurrency is the most actions in flight at once. The default is 10.
	Concurrency int
	// MaxDeletes, if set, is the most removals that the plan may have. Otherwise it may have 10, or
	// a quarter of the owned items if that is more. Over the budget, all removals are withheld.
	MaxDeletes *int
	// Approved, if set, takes the place of the deletion budget: the changes and removals that it
	// has too are applied, and the others are withheld.
	Approved *SavedPlan
	// Grace is how long actions in flight may go on once the context is cancelled, since a write
	// cut short has an unknown outcome. The default is 20 seconds; a negative value gives none.
	Grace time.Duration
	// Abort, once closed, cancels the run with no grace, as the loss of a lease must.
	Abort <-chan struct{}
	// Logger receives each action's line, failures and problems. The default discards them.
	Logger *slog.Logger
	// OnProblem and OnResult are told of each problem and result as it happens, one call at a time.
	OnProblem func(Problem)
	OnResult  func(Result)
}

// Apply carries out a plan. Targets proceed concurrently, and a failure on one stops no other.
// Cancelling the context stops new actions.
//
// The report is never nil, and the error is [Report.Err]. A plan that is closed, malformed, meant
// only for a dry run, or of another integration than the approved one is refused with [ErrInvalid].
func Apply(ctx context.Context, plan *Plan, opts Options) (*Report, error) {
	plan = plan.sorted()
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	opts.Grace = cmp.Or(opts.Grace, defaultGrace)
	if opts.Concurrency <= 0 {
		opts.Concurrency = defaultConcurrency
	}

	reasons := plan.withheld(opts)
	if refusal := plan.refusal(opts); refusal != nil {
		plan.problems = append([]Problem{{Err: refusal}}, plan.problems...)
		for i := range reasons {
			reasons[i] = &uncertainError{plan.problems[0]}
		}
	}
	for _, problem := range plan.problems {
		opts.Logger.ErrorContext(ctx, problem.Error())
		if opts.OnProblem != nil {
			opts.OnProblem(problem)
		}
	}

	report := &Report{Integration: plan.integration, DryRun: opts.DryRun, Problems: plan.problems}
	report.Results = execute(ctx, plan, reasons, opts)
	return report, report.Err()
}

func (p *Plan) refusal(opts Options) error {
	p.resources.mu.Lock()
	closed := p.resources.closed
	p.resources.mu.Unlock()

	switch {
	case closed:
		return Errorf(ErrInvalid, "the plan is closed")
	case p.dryRunOnly != "" && !opts.DryRun:
		return Errorf(ErrInvalid, "the plan can only be dry-run: %s", p.dryRunOnly)
	case opts.Approved != nil && opts.Approved.integration != p.integration:
		return Errorf(ErrInvalid, "the approved plan is for %q, not %q", opts.Approved.integration, p.integration)
	}
	for _, u := range p.units {
		for i, action := range u {
			if flaw := u.flaw(i); flaw != "" {
				return Errorf(ErrInvalid, "malformed action %q: %s", action, flaw)
			}
		}
	}
	return nil
}

// flaw says what the integration got wrong in the unit's i-th action, if anything.
func (u unit) flaw(i int) string {
	a := u[i]
	switch {
	case a.Verb == "" || a.Target == "":
		return "it needs a verb and a target"
	case a.Kind != Change && a.Kind != Removal && a.Kind != Bookkeeping && a.Kind != Notice:
		return "its kind is unknown"
	case a.Kind == Notice && a.Do != nil, a.Kind != Notice && a.Notify != nil:
		return "a notice has Notify, and any other action has Do"
	case a.Target != u[0].Target || a.Scope != u[0].Scope || a.Stage != u[0].Stage:
		return "a unit has one target, scope and stage"
	case !a.performs() && a.Kind != Notice && u.onlyRemarksAfter(i) && !u.hasHold():
		return "nothing carries it out"
	}
	return ""
}

func (u unit) onlyRemarksAfter(i int) bool {
	return !slices.ContainsFunc(u[i+1:], func(a Action) bool { return a.Kind != Notice || a.performs() })
}

func (u unit) hasHold() bool {
	for _, action := range u {
		if action.Hold != nil {
			return true
		}
	}
	return false
}
