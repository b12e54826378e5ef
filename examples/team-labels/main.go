// Command team-labels is a team's own integration: it copies each cluster's "team." labels to OCM.
package main

import (
	"os"

	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile/integrations/cli"
)

func command() cli.Command {
	return cli.Command{
		Name:  name,
		Short: "Copy the team's cluster labels to OCM",
		Setup: cli.WithOptions(newTeamLabels, func(flags *pflag.FlagSet, opts *options) {
			flags.StringVar(&opts.prefix, "prefix", "team.", "manage the labels that start with this")
		}),
	}
}

func main() {
	os.Exit(cli.Main(command()))
}
