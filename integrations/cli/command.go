// Package cli puts integrations behind qontract-reconcile's command line: its flags, configuration,
// environment variables, log lines and exit codes. It knows no integration itself. The subpackage
// all lists ours, and a [Command] adds yours:
//
//	func main() {
//		os.Exit(cli.Main(append(all.Commands(), myCommand)...))
//	}
//
// Flags are declared on github.com/spf13/pflag. [NewEnv] gives a program of your own the Env that
// the command line would use.
package cli

import (
	"io"

	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations"
)

// Command is an integration on the command line.
type Command struct {
	// Name is the integration's.
	Name string
	// Aliases are former names, which still run it.
	Aliases []string
	// Short is its line in the list of commands, and Long the rest of its own help.
	Short, Long string
	// Args names the positional arguments, such as "PROJECT_ID" or "[PROJECT_ID]" if optional.
	Args []string
	// Setup declares the command's own flags, and returns what builds the integration once they
	// are parsed. It is called anew for each run.
	Setup func(flags *pflag.FlagSet) Build
	// Unsharded says that the integration does not split its work by the Env's Shard. Shard 0 then
	// does all of it, and the others are skipped, since they would make the same writes at once.
	Unsharded bool
	// Tolerates, if set, accepts the failed reports that still exit with 0.
	Tolerates func(*reconcile.Report) bool
	// ExtendedEarlyExit, if set, offers that cache. Plain early exit needs nothing of a command.
	ExtendedEarlyExit *ExtendedEarlyExit
}

// Build makes an integration for a run. For a mistake on the command line it returns [Usagef].
type Build func(Invocation) (reconcile.Integration, error)

// Invocation is one run of a command.
type Invocation struct {
	Env integrations.Env
	// Args are the positional arguments.
	Args []string
	// LocalData says that the data comes from --data, and not from a server.
	LocalData bool
	// Environ is the process's environment.
	Environ Environ
	// Stdout is for an integration whose job is to print.
	Stdout io.Writer
}

// Simple is the Setup of a command that has no flags. It calls New with the zero options.
func Simple[O any, I reconcile.Integration](newIntegration func(integrations.Env, O) I) func(*pflag.FlagSet) Build {
	return WithOptions(newIntegration, func(*pflag.FlagSet, *O) {})
}

// WithOptions is the Setup of a command whose flags fill the integration's options.
func WithOptions[O any, I reconcile.Integration](newIntegration func(integrations.Env, O) I, declare func(flags *pflag.FlagSet, opts *O)) func(*pflag.FlagSet) Build {
	return func(flags *pflag.FlagSet) Build {
		var opts O
		declare(flags, &opts)
		return func(call Invocation) (reconcile.Integration, error) { return newIntegration(call.Env, opts), nil }
	}
}
