package all

import (
	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/kit/tfkit"
)

// terraformFlags declares the flags that the Terraform commands share. The result gives their
// options once the flags are parsed.
func terraformFlags(flags *pflag.FlagSet, deletesByDefault bool) func(cli.Invocation) tfkit.Options {
	var deletes bool
	cli.Switch(flags, &deletes, "enable-deletion", deletesByDefault, "let Terraform delete without an approval")
	file := flags.String("print-to-file", "", "write Terraform's configurations to this `FILE`, and plan nothing")
	printOnly := flags.Bool("print-only", false, "print Terraform's configurations, and plan nothing")
	return func(call cli.Invocation) tfkit.Options {
		opts := terraformEnvironment(call)
		opts.EnableDeletion, opts.PrintToFile = deletes, *file
		if *printOnly {
			opts.PrintTo = call.Stdout
		}
		return opts
	}
}

// terraformEnvironment is the part of the options that the process's environment gives.
func terraformEnvironment(call cli.Invocation) tfkit.Options {
	return tfkit.Options{Environ: call.Environ, AWSEndpoint: call.Environ.Get("AWS_ENDPOINT_URL"), TempDir: call.Environ.Get("TMPDIR")}
}
