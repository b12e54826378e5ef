package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/qontract-go/reconcile/internal/parallel"
	"github.com/qontract-go/reconcile/internal/pyrepr"
)

// job is a unit on its way to results.
type job struct {
	unit     unit
	withheld error
	results  []Result // a window on the report's
}

type executor struct {
	opts  Options
	slots chan struct{}

	mu     sync.Mutex // one callback at a time
	warned map[string]bool
}

// execute gives every action of a sorted plan its result.
func execute(ctx context.Context, plan *Plan, withheld []error, opts Options) []Result {
	total := 0
	for _, u := range plan.units {
		total += len(u)
	}
	results := make([]Result, total)
	jobs := make([]job, len(plan.units))
	rest := results
	for i, u := range plan.units {
		jobs[i] = job{unit: u, withheld: withheld[i], results: rest[:len(u)]}
		rest = rest[len(u):]
	}
	leftOut := map[string][]Action{}
	for _, action := range plan.leftOut {
		leftOut[action.Target] = append(leftOut[action.Target], action)
	}

	e := &executor{opts: opts, slots: make(chan struct{}, opts.Concurrency), warned: map[string]bool{}}
	for _, problem := range plan.problems {
		e.warned[fmt.Sprint(problem.Err)] = true // it may be an action's Hold as well
	}
	if opts.DryRun {
		e.opts.Concurrency = 1 // keeps the log in the plan's order
	}
	targets := runs(jobs, func(a, b Action) bool { return a.Target == b.Target })
	parallel.Each(e.opts.Concurrency, targets, func(_ int, jobs []job) {
		e.runTarget(ctx, jobs, leftOut[jobs[0].unit[0].Target])
	})
	return results
}

// runs splits jobs wherever two neighbours do not belong together.
func runs(jobs []job, together func(a, b Action) bool) [][]job {
	var all [][]job
	start := 0
	for i := range jobs {
		if i+1 == len(jobs) || !together(jobs[i].unit[0], jobs[i+1].unit[0]) {
			all = append(all, jobs[start:i+1])
			start = i + 1
		}
	}
	return all
}

func (e *executor) runTarget(ctx context.Context, jobs []job, leftOut []Action) {
	var undone unfinished
	for _, action := range leftOut {
		undone.add(action, true)
	}
	for _, group := range runs(jobs, func(a, b Action) bool { return a.Stage == b.Stage && a.Independent && b.Independent }) {
		parallel.Each(e.opts.Concurrency, group, func(_ int, j job) {
			e.runJob(ctx, j, undone.blocks(j.unit[0]))
		})
		for _, j := range group {
			for _, result := range j.results {
				if result.Err != nil {
					undone.add(result.Action, false)
					break
				}
			}
		}
	}
}

func (e *executor) runJob(ctx context.Context, j job, blocked error) {
	e.slots <- struct{}{}
	defer func() { <-e.slots }()

	switch {
	case j.withheld != nil:
		e.finish(ctx, j.unit, j.results, Withheld, j.withheld)
	case blocked != nil:
		e.finish(ctx, j.unit, j.results, Skipped, blocked)
	case ctx.Err() != nil:
		e.finish(ctx, j.unit, j.results, Skipped, Errorf(ctx.Err(), "not started: %w", context.Cause(ctx)))
	case e.aborted() != nil:
		e.finish(ctx, j.unit, j.results, Skipped, Errorf(context.Canceled, "not started: %w", e.aborted()))
	default:
		e.runUnit(ctx, j.unit, j.results)
	}
}

func (e *executor) aborted() error {
	select {
	case <-e.opts.Abort:
		return Errorf(context.Canceled, "the run was aborted")
	default:
		return nil
	}
}

// runUnit sees a unit through even when ctx is cancelled meanwhile, as far as the grace period allows.
func (e *executor) runUnit(ctx context.Context, u unit, results []Result) {
	ctx, cancel := withGrace(ctx, e.opts.Grace)
	defer cancel()
	if e.opts.Abort != nil {
		go func() {
			select {
			case <-e.opts.Abort:
				cancel()
			case <-ctx.Done():
			}
		}()
	}

	start := 0
	for i, action := range u {
		e.opts.Logger.Log(ctx, action.level(), action.line())
		if !action.performs() && i < len(u)-1 {
			continue
		}
		err := cmp.Or(ctx.Err(), e.aborted())
		if err == nil {
			err = e.perform(ctx, action, &results[i])
		}
		e.finish(ctx, u[start:i+1], results[start:i+1], outcomeOf(err), err)
		start = i + 1
		if err != nil {
			e.finish(ctx, u[start:], results[start:], Skipped, &blockedError{by: action})
			return
		}
	}
}

func (e *executor) perform(ctx context.Context, action Action, result *Result) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			e.opts.Logger.DebugContext(ctx, string(debug.Stack()))
			err = Errorf(ErrOutcomeUnknown, "panic: %v", cause)
		}
	}()
	switch {
	case action.Notify != nil:
		err = action.Notify(ctx, e.opts.DryRun)
	case action.Kind == Notice:
	case e.opts.DryRun:
		return nil
	default:
		err = action.Do(ctx)
	}
	if action.Note != nil {
		result.Note = action.Note()
	}
	return err
}

func outcomeOf(err error) Outcome {
	switch {
	case err == nil:
		return Applied
	case errors.Is(err, ErrOutcomeUnknown):
		return Unknown
	}
	return Failed
}

func (e *executor) finish(ctx context.Context, actions []Action, results []Result, outcome Outcome, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for i, action := range actions {
		result := &results[i]
		result.Action, result.Outcome, result.Err = action, outcome, err
		if outcome == Applied && action.Kind == Notice {
			result.Outcome = Noted
		} else if outcome == Applied && e.opts.DryRun {
			result.Outcome = Skipped
		}
		e.log(ctx, *result, i == 0)
		if e.opts.OnResult != nil {
			e.opts.OnResult(*result)
		}
	}
}

// log gives each cause once, however many actions share it.
func (e *executor) log(ctx context.Context, r Result, first bool) {
	switch {
	case r.Err == nil:
	case r.Outcome == Failed || r.Outcome == Unknown:
		if first {
			e.opts.Logger.ErrorContext(ctx, fmt.Sprintf("%s: %v", r.Action, r.Err))
		}
	default:
		e.opts.Logger.WarnContext(ctx, fmt.Sprintf("%s: %s", r.Outcome, r.Action.line()))
		if reason := r.Err.Error(); !follows(r.Err) && !e.warned[reason] {
			e.warned[reason] = true
			e.opts.Logger.ErrorContext(ctx, reason)
		}
	}
}

func (a Action) line() string {
	switch {
	case a.Log != "":
		return a.Log
	case a.Subject == "":
		return pyrepr.List(a.Verb, a.Target)
	}
	return pyrepr.List(a.Verb, a.Target, a.Subject)
}

// level keeps the runner's own lines for notices and bookkeeping out of an ordinary log.
func (a Action) level() slog.Level {
	if a.Log == "" && (a.Kind == Bookkeeping || a.Kind == Notice) {
		return slog.LevelDebug
	}
	return slog.LevelInfo
}

// withGrace returns a context that ends a grace period after its parent.
func withGrace(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	if grace < 0 {
		return context.WithCancel(parent)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() {
		select {
		case <-time.After(grace):
			cancel()
		case <-ctx.Done():
		}
	})
	return ctx, func() { stop(); cancel() }
}
