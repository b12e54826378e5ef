package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile"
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

	set *pflag.FlagSet
}

func (f *runFlags) declare(flags *pflag.FlagSet) {
	f.set, f.logLevel, f.concurrency = flags, "INFO", 10
	f.env.declare(flags)
	Switch(flags, &f.dryRun, "dry-run", false, "plan, and change nothing")
	flags.Var(choice{&f.logLevel, levelNames()}, "log-level", "the least severe lines to log")
	Switch(flags, &f.printURL, "gql-url-print", true, "log the GraphQL address of a live run")
	flags.Var(atLeast{&f.concurrency, 1}, "thread-pool-size", "the most requests in flight at once")
	flags.Var(choice{&f.report, []string{"text", "json", "markdown"}}, "report", "print the plan or report on stdout; text on a terminal by default")
	flags.StringArrayVar(&f.targets, "target", nil, "apply only to the target `NAME`, such as a cluster; repeatable")
	flags.Var(atLeast{&f.maxDeletes, 0}, "max-deletes", "allow this many removals, instead of 10 or a quarter of the owned items")
	flags.StringVar(&f.planOut, "plan-out", "", "save the plan in `FILE`")
	flags.StringVar(&f.approvedPlan, "approved-plan", "", "apply only the actions that the plan saved in `FILE` has too")
	for _, name := range []string{"log-level", "report", "target", "max-deletes", "plan-out", "approved-plan"} {
		ownVariable(flags, name)
	}
}

// ownVariable gives --max-deletes the variable QONTRACT_MAX_DELETES, and so on.
func ownVariable(flags *pflag.FlagSet, name string) {
	Variable(flags, name, "QONTRACT_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_")))
}

// run is one run of one command.
type run struct {
	app     App
	command Command
	build   Build
	flags   *runFlags
	args    []string
	display *display
	logger  *slog.Logger
}

func newRun(app App, command Command, build Build, flags *runFlags, args []string) *run {
	display := newDisplay(app, flags.report)
	return &run{
		app: app, command: command, build: build, flags: flags, args: args, display: display,
		logger: slog.New(newLogHandler(display, parseLevel(flags.logLevel), flags.dryRun)),
	}
}

// logged logs a failure, a line for each of its causes, and leaves only its exit code.
func (r *run) logged(err error) error {
	if coded, ok := errors.AsType[*exitError](err); err == nil || ok && (coded.cause == nil || coded.code == exitUsage) {
		return err
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		r.logger.Error(line)
	}
	return &exitError{code: exitCode(err)}
}

func (r *run) execute(ctx context.Context) error {
	defer r.display.stop()
	opts, err := r.applyOptions()
	if err != nil {
		return err
	}
	r.display.start("planning", unknownTotal)
	integration, err := r.integration(ctx)
	if err != nil {
		return err
	}
	plan, err := integration.Plan(ctx)
	if err != nil {
		return err
	}
	defer func() {
		if err := plan.Close(); err != nil {
			r.logger.Warn("cleaning up: " + err.Error())
		}
	}()
	if err := r.save(plan); err != nil {
		return err
	}
	return r.apply(ctx, plan, opts)
}

func (r *run) applyOptions() (reconcile.Options, error) {
	opts := reconcile.Options{DryRun: r.flags.dryRun, Concurrency: r.flags.concurrency, Logger: r.logger}
	if r.flags.set.Lookup("max-deletes").Changed {
		opts.MaxDeletes = &r.flags.maxDeletes
	}
	// An empty variable in a pipeline must not turn a reviewed run into an unreviewed one.
	if !r.flags.set.Lookup("approved-plan").Changed {
		return opts, nil
	}
	file, err := os.Open(r.flags.approvedPlan)
	if err != nil {
		return opts, fmt.Errorf("--approved-plan: %w", err)
	}
	defer file.Close()
	if opts.Approved, err = reconcile.ReadSavedPlan(file); err != nil {
		return opts, fmt.Errorf("%s: %w", r.flags.approvedPlan, err)
	}
	if other := opts.Approved.Integration(); other != r.command.Name {
		return opts, fmt.Errorf("%s: the plan is for %q, not %q", r.flags.approvedPlan, other, r.command.Name)
	}
	return opts, nil
}

func (r *run) integration(ctx context.Context) (reconcile.Integration, error) {
	opts := r.flags.env
	opts.Environ, opts.HTTPClient, opts.Logger = r.app.Environ, r.app.HTTPClient, r.logger
	if opts.Config == "" && opts.Data == "" {
		return nil, Usagef("give --config, or --data to read a checkout or a bundle")
	}
	s, err := newSetup(opts)
	if err != nil {
		return nil, err
	}
	// One snapshot serves the integration, the settings and the state's credentials.
	data, err := s.source.Open(ctx)
	if err != nil {
		return nil, err
	}
	if opts.Data == "" && r.flags.printURL && !r.flags.dryRun {
		r.logger.Info("using gql endpoint " + data.String())
	}
	env := s.env(data)
	env.Now, env.Concurrency, env.Targets = r.app.Now, r.flags.concurrency, r.flags.targets
	return r.build(Invocation{Env: env, Args: r.args, LocalData: opts.Data != "", Environ: r.app.Environ, Stdout: r.app.Stdout})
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

func (r *run) apply(ctx context.Context, plan *reconcile.Plan, opts reconcile.Options) error {
	r.display.start("applying", len(plan.Actions()))
	opts.OnResult = func(reconcile.Result) { r.display.advance() }
	report, failure := reconcile.Apply(ctx, plan, opts)
	r.display.stop()
	if r.display.format != "" {
		if err := report.Render(r.app.Stdout, r.display.format); err != nil {
			return fmt.Errorf("printing the report: %w", err)
		}
	}
	if failure == nil || r.command.Tolerates != nil && r.command.Tolerates(report) {
		return nil
	}
	return &exitError{code: exitFailure}
}
