package all

import (
	"cmp"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/quaymembership"
	"github.com/qontract-go/reconcile/integrations/quaymirrororg"
)

func serviceCommands() []cli.Command {
	return []cli.Command{
		{
			Name:  quaymembership.Name,
			Short: "Manage the members of Quay teams",
			Long: "Adds the users whose roles grant a team, and removes everybody else, in the teams that an\n" +
				"organization lists in managedTeams. Teams are created, and never deleted.",
			Setup: cli.Simple(quaymembership.New),
		},
		{
			Name:  quaymirrororg.Name,
			Short: "Copy tags into Quay organizations from those that they mirror",
			Long: "Copies missing tags in every run, and moved tags in the runs that compare them. Only\n" +
				"repositories that exist on both sides are mirrored, and nothing is deleted.",
			Setup: setupQuayMirror,
		},
	}
}

func setupQuayMirror(flags *pflag.FlagSet) cli.Build {
	var opts quaymirrororg.Options
	flags.StringArrayVarP(&opts.Orgs, "org", "o", nil, "mirror only into the organization `NAME`; repeatable")
	flags.StringArrayVarP(&opts.Repositories, "repository", "r", nil, "mirror only the repository `NAME`; repeatable")
	flags.StringVarP(&opts.ControlDir, "control-file-dir", "d", "", "keep the time of the last comparison in `DIR`, instead of the temporary folder")
	interval := flags.Uint32P("compare-tags-interval", "c", 28800, "the `SECONDS` between runs that compare existing tags")
	force := func(compare bool) func(string) error {
		return func(text string) error {
			given, err := strconv.ParseBool(text)
			opts.CompareTags = new(given == compare)
			return err
		}
	}
	flags.BoolFuncP("compare-tags", "t", "compare existing tags in this run", force(true))
	flags.BoolFuncP("no-compare-tags", "n", "do not compare existing tags in this run", force(false))
	return func(call cli.Invocation) (reconcile.Integration, error) {
		opts.ControlDir = cmp.Or(opts.ControlDir, call.Environ.Get("TMPDIR"), "/tmp")
		opts.CompareInterval = time.Duration(*interval) * time.Second
		return quaymirrororg.New(call.Env, opts), nil
	}
}
