package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/cli/internal/frame"
)

// runFlags are the flags that every integration takes, before or after its name.
type runFlags struct {
	env EnvOptions

	dryRun       bool
	logLevel     string
	printURL     bool
	concurrency  int
	report       string
	targets      []string
	maxDeletes   int
	planOut      string
	approvedPlan string
	graceSeconds int
	allowList    allowList
	compare      compareFlags
	cache        cacheFlags

	set *pflag.FlagSet
}

func (f *runFlags) declare(flags *pflag.FlagSet) {
	f.set, f.logLevel, f.concurrency, f.graceSeconds = flags, "INFO", 10, 20
	f.env.declare(flags)
	Switch(flags, &f.dryRun, "dry-run", false, "plan, and change nothing")
	flags.Var(frame.Choice(&f.logLevel, frame.LevelNames()...), "log-level", "the least severe lines to log")
	Switch(flags, &f.printURL, "gql-url-print", true, "log the GraphQL address of a live run")
	flags.Var(frame.AtLeast(&f.concurrency, 1), "thread-pool-size", "the most requests in flight at once")
	flags.Var(frame.Choice(&f.report, "text", "json", "markdown"), "report", "print the plan or report on stdout; text on a terminal by default")
	flags.StringArrayVar(&f.targets, "target", nil, "apply only to the target `NAME`, such as a cluster; repeatable")
	flags.Var(frame.AtLeast(&f.maxDeletes, 0), "max-deletes", "allow this many removals, instead of 10 or a quarter of the owned items")
	flags.StringVar(&f.planOut, "plan-out", "", "save the plan in `FILE`")
	flags.StringVar(&f.approvedPlan, "approved-plan", "", "apply only the actions that the plan saved in `FILE` has too")
	flags.Var(frame.AtLeast(&f.graceSeconds, 1), "grace-seconds", "how long the writes in flight may go on after an interrupt or SIGTERM")
	for _, name := range []string{"log-level", "report", "target", "max-deletes", "plan-out", "approved-plan", "grace-seconds"} {
		frame.OwnVariable(flags, name)
	}
	f.allowList.declare(flags)
	f.compare.declare(flags)
}

func (f *runFlags) check() error {
	switch {
	case f.env.Config == "" && f.env.Data == "":
		return frame.NoSource()
	case f.compare.sha != "" && f.compare.data != "":
		return Usagef("give --early-exit-compare-sha or --early-exit-compare-data, not both")
	case f.allowList.dumpTo != "" && f.env.Data != "":
		return Usagef("--dump-schemas lists what a server reports, so it cannot be used with --data")
	}
	return nil
}

// run is one run of one command.
type run struct {
	app     App
	command Command
	build   Build
	flags   *runFlags
	own     *pflag.FlagSet // the command's flags, with the common ones
	args    []string
	display *display
	logger  *slog.Logger

	data       *appinterface.Snapshot
	cache      *cache
	transcript *transcript
}

func newRun(app App, command Command, build Build, flags *runFlags, own *pflag.FlagSet, args []string) *run {
	r := &run{app: app, command: command, build: build, flags: flags, own: own, args: args, display: newDisplay(app, flags.report), logger: app.Hooks.Logger}
	if r.logger == nil {
		level, _ := frame.ParseLevel(flags.logLevel) // the flag has checked it
		r.logger = slog.New(frame.NewLogHandler(r.display, frame.LogOptions{Level: level, DryRun: flags.dryRun}))
	} else {
		r.display.Show = false // it would be drawn over the log
	}
	if flags.cache.enabled {
		r.recordLog()
	}
	return r
}

func (r *run) execute(ctx context.Context) (err error) {
	defer r.display.Stop()
	defer func() { err = cmp.Or(frame.Logged(r.logger, err), frame.Logged(r.logger, r.flags.allowList.dump())) }()
	opts, err := r.applyOptions()
	if err != nil {
		return err
	}
	// A run that is skipped or cannot plan saves a plan too, so that an older file cannot pass for its own.
	s, err := r.setup()
	if err != nil {
		return r.saveFailure(err)
	}
	if r.command.Unsharded && s.shard.ID > 0 {
		r.logger.Warn(fmt.Sprintf("skipping shard %d, since %s is not sharded and shard 0 does all its work", s.shard.ID, r.command.Name))
		return r.save(reconcile.NewPlan(r.command.Name))
	}
	if !s.enabled(ctx, integrations.Toggle{Name: r.command.Name, Default: true}) {
		r.logger.Warn("Integration toggle is disabled, skipping integration.")
		return r.save(reconcile.NewPlan(r.command.Name))
	}
	r.display.Start("planning", frame.UnknownTotal)
	var plan *reconcile.Plan
	integration, err := r.integration(ctx, s)
	if err == nil {
		plan, err = r.plan(ctx, s, integration)
	}
	defer func() {
		if err := plan.Close(); err != nil {
			r.logger.Warn("cleaning up: " + err.Error())
		}
	}()
	switch err = cmp.Or(r.flags.allowList.violated(), err); {
	case errors.Is(err, errEarlyExit):
		return cmp.Or(r.save(reconcile.NewPlan(r.command.Name)), r.print(&reconcile.Report{Integration: r.command.Name, DryRun: r.flags.dryRun}))
	case err != nil:
		return r.saveFailure(err)
	}
	if err := r.save(plan); err != nil {
		return err
	}
	return r.apply(ctx, plan, opts)
}

func (r *run) applyOptions() (reconcile.Options, error) {
	opts := reconcile.Options{
		DryRun: r.flags.dryRun, Concurrency: r.flags.concurrency, Logger: r.logger,
		Grace: time.Duration(min(r.flags.graceSeconds, math.MaxInt32)) * time.Second, Abort: r.app.Hooks.Abort,
	}
	if r.flags.set.Lookup("max-deletes").Changed {
		opts.MaxDeletes = &r.flags.maxDeletes
	}
	// An empty variable in a pipeline must not turn a reviewed run into an unreviewed one.
	if !r.flags.set.Lookup("approved-plan").Changed && !slices.Contains(r.app.Environ, "QONTRACT_APPROVED_PLAN=") {
		return opts, nil
	}
	file, err := os.Open(r.flags.approvedPlan)
	if err != nil {
		return opts, fmt.Errorf("--approved-plan: %w", err)
	}
	defer file.Close()
	approved, _ := file.Stat()
	if out, err := os.Stat(r.flags.planOut); err == nil && os.SameFile(approved, out) {
		return opts, Usagef("--plan-out names the approved plan, so a second run would apply what nobody has reviewed")
	}
	if opts.Approved, err = reconcile.ReadSavedPlan(file); err != nil {
		return opts, fmt.Errorf("%s: %w", r.flags.approvedPlan, err)
	}
	if other := opts.Approved.Integration(); other != r.command.Name {
		return opts, fmt.Errorf("%s: the plan is for %q, not %q", r.flags.approvedPlan, other, r.command.Name)
	}
	return opts, nil
}

func (r *run) setup() (*setup, error) {
	opts := r.flags.env
	opts.Environ, opts.HTTPClient, opts.Logger, opts.checkSchemas = r.app.Environ, r.app.HTTPClient, r.logger, r.flags.allowList.check
	opts.live = !r.flags.dryRun
	s, err := newSetup(opts)
	if err == nil && r.app.Hooks.Toggles != nil {
		s.toggles = r.app.Hooks.Toggles
	}
	return s, err
}

func (r *run) integration(ctx context.Context, s *setup) (reconcile.Integration, error) {
	// One snapshot serves the integration, the settings and the state's credentials.
	data, err := s.source.Open(ctx)
	if err != nil {
		return nil, err
	}
	r.data = data
	if s.opts.Data == "" {
		if r.flags.printURL && !r.flags.dryRun {
			r.logger.Info("using gql endpoint " + data.String())
		}
		if err := r.flags.allowList.load(ctx, data, r.command.Name); err != nil {
			return nil, err
		}
	}
	env := s.env(data)
	env.Now, env.Concurrency, env.Targets, env.Metrics = r.app.Now, r.flags.concurrency, r.flags.targets, r.app.Hooks.Metrics
	r.cache = r.newCache(ctx, s, env)
	return r.build(Invocation{Env: env, Args: r.args, LocalData: s.opts.Data != "", Environ: r.app.Environ, Stdout: r.app.Stdout})
}

func (r *run) save(plan *reconcile.Plan) error {
	if r.flags.planOut == "" {
		return nil
	}
	var text bytes.Buffer
	if err := plan.Render(&text, reconcile.JSON); err != nil {
		return err
	}
	if err := os.WriteFile(r.flags.planOut, text.Bytes(), 0o600); err != nil {
		return fmt.Errorf("--plan-out: %w", err)
	}
	return nil
}

// saveFailure saves a plan that approves nothing, and returns the failure.
func (r *run) saveFailure(failure error) error {
	plan := reconcile.NewPlan(r.command.Name)
	plan.AddProblem(reconcile.Problem{Err: errors.New("nothing could be planned; the log says why")})
	if err := r.save(plan); err != nil {
		r.logger.Error(err.Error())
	}
	return failure
}

func (r *run) apply(ctx context.Context, plan *reconcile.Plan, opts reconcile.Options) error {
	r.display.Start("applying", len(plan.Actions()))
	opts.OnResult = func(reconcile.Result) { r.display.Advance() }
	report, failure := reconcile.Apply(ctx, plan, opts)
	if failure == nil {
		r.cache.remember(ctx, report)
	}
	if r.app.Hooks.OnReport != nil {
		r.app.Hooks.OnReport(report)
	}
	if err := r.print(report); err != nil {
		return err
	}
	if failure == nil || r.command.Tolerates != nil && r.command.Tolerates(report) {
		return nil
	}
	return &frame.ExitError{Code: frame.ExitFailure}
}

func (r *run) print(report *reconcile.Report) error {
	r.display.Stop()
	if r.display.format == "" {
		return nil
	}
	if err := report.Render(r.app.Stdout, r.display.format); err != nil {
		return fmt.Errorf("printing the report: %w", err)
	}
	return nil
}
