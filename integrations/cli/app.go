package cli

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/qontract-go/reconcile/integrations/cli/internal/frame"
)

// App is a program made of commands. It takes nothing from the process but what it is given.
type App struct {
	// Name is the program's. The default is "qontract-reconcile".
	Name     string
	Commands []Command
	Environ  Environ
	// Stdout gets reports and help, and Stderr the log. The default discards them.
	Stdout, Stderr io.Writer
	// HTTPClient and Now are those of the integrations' Env.
	HTTPClient *http.Client
	Now        func() time.Time
	Hooks      Hooks
}

// Main runs the process's command line and returns its exit code. An interrupt or SIGTERM lets the
// writes in flight finish, and a second one ends the process.
func Main(commands ...Command) int {
	// A run mostly waits for services, so collecting garbage sooner saves memory at little cost in time.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	ctx, stop := frame.Interruptible()
	defer stop()
	return App{Commands: commands, Environ: os.Environ(), Stdout: os.Stdout, Stderr: os.Stderr}.Run(ctx, os.Args[1:])
}

// Run runs one command line, without the program's name, and returns its exit code: 0 for
// success, 1 for a failure, 2 for bad usage, 4 for an integration that has no list of allowed
// schemas and 5 for a query outside that list.
func (a App) Run(ctx context.Context, args []string) int {
	return a.run(ctx, args, func(ctx context.Context, r *run) error { return r.execute(ctx) })
}

func (a App) run(ctx context.Context, args []string, do func(context.Context, *run) error) int {
	a.Name = cmp.Or(a.Name, "qontract-reconcile")
	if a.Stdout == nil {
		a.Stdout = io.Discard
	}
	if a.Stderr == nil {
		a.Stderr = io.Discard
	}
	root := &cobra.Command{
		Use:   a.Name + " [flags] INTEGRATION",
		Short: "Keep an OpenShift fleet in the state declared in app-interface",
		RunE:  func(*cobra.Command, []string) error { return Usagef("name an integration to run") },
	}
	var flags runFlags
	flags.declare(root.PersistentFlags())
	for _, command := range a.Commands {
		root.AddCommand(a.cobraCommand(command, &flags, do))
	}
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	return frame.Execute(ctx, root, args, a.Environ.Get)
}

func (a App) cobraCommand(command Command, flags *runFlags, do func(context.Context, *run) error) *cobra.Command {
	required := 0
	for _, arg := range command.Args {
		if !strings.HasPrefix(arg, "[") {
			required++
		}
	}
	cmd := &cobra.Command{
		Use:     strings.Join(append([]string{command.Name}, command.Args...), " "),
		Short:   command.Short,
		Aliases: command.Aliases,
		Long:    strings.TrimSpace(command.Short + "\n\n" + command.Long),
		Args:    cobra.RangeArgs(required, len(command.Args)),
	}
	build := command.Setup(cmd.Flags())
	if command.ExtendedEarlyExit != nil {
		flags.cache.declare(cmd.Flags())
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := flags.check(); err != nil {
			return err
		}
		return do(cmd.Context(), newRun(a, command, build, flags, cmd.Flags(), args))
	}
	return cmd
}
