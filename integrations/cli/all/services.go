package all

import (
	"cmp"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/dashdotdbcso"
	"github.com/qontract-go/reconcile/integrations/dashdotdbdvo"
	"github.com/qontract-go/reconcile/integrations/dashdotdbslo"
	"github.com/qontract-go/reconcile/integrations/endpointsdiscovery"
	"github.com/qontract-go/reconcile/integrations/gitlabowners"
	"github.com/qontract-go/reconcile/integrations/gitlabpermissions"
	"github.com/qontract-go/reconcile/integrations/quaymembership"
	"github.com/qontract-go/reconcile/integrations/quaymirrororg"
)

func serviceCommands() []cli.Command {
	return []cli.Command{
		{
			Name:  dashdotdbcso.Name,
			Short: "Upload the clusters' image vulnerabilities to Dashdotdb",
			Long:  dashdotdbHelp,
			Setup: collector(dashdotdbcso.New, func(flags *pflag.FlagSet, opts *dashdotdbcso.Options) *string {
				useJumpHostFlag(flags, &opts.UseJumpHost, true)
				return &opts.SecretPath
			}),

			Unsharded: true,
		},
		{
			Name:  dashdotdbdvo.Name,
			Short: "Upload the clusters' deployment validations to Dashdotdb",
			Long:  dashdotdbHelp,
			Setup: collector(dashdotdbdvo.New, func(flags *pflag.FlagSet, opts *dashdotdbdvo.Options) *string {
				flags.StringArrayVar(&opts.Clusters, "cluster-name", nil, "publish a snapshot of only the cluster `NAME`; repeatable")
				return &opts.SecretPath
			}),

			Unsharded: true,
		},
		{
			Name:  dashdotdbslo.Name,
			Short: "Upload the present values of SLOs to Dashdotdb",
			Long:  dashdotdbHelp,
			Setup: collector(dashdotdbslo.New, func(_ *pflag.FlagSet, opts *dashdotdbslo.Options) *string { return &opts.SecretPath }),

			Unsharded: true,
		},
		{
			Name:  endpointsdiscovery.Name,
			Short: "Propose the Routes in apps' namespaces as their endPoints",
			Long:  "Keeps one merge request up to date. Endpoints that were declared by hand stay as they are.",
			Setup: cli.WithOptions(endpointsdiscovery.New, func(flags *pflag.FlagSet, opts *endpointsdiscovery.Options) {
				clusterFlags(flags, &opts.Options)
				flags.StringArrayVar(&opts.Clusters, "cluster-name", nil, "read Routes only on the cluster `NAME`; repeatable")
				flags.StringVar(&opts.App, "app-name", "", "work only on the app `NAME`")
				flags.StringVar(&opts.Template, "endpoint-tmpl-resource", endpointsdiscovery.DefaultTemplate, "the `PATH` of the resource that gives an entry of endPoints")
				flags.StringVar(&opts.GitLabProjectID, "gitlab-project-id", "", "open the merge request in the GitLab project `ID`, instead of the one at repoUrl; with --data and without this, only show it")
			}),
			ExtendedEarlyExit: &cli.ExtendedEarlyExit{Version: "1.1.0", ToggleDefault: true, ShardFlags: []string{"app-name", "cluster-name"}},

			Unsharded: true,
		},
		{
			Name:  gitlabowners.Name,
			Short: "Label the merge requests that their OWNERS have approved",
			Long: "Keeps bot/approved on a merge request while every changed path has an /lgtm from one of its\n" +
				"approvers, given after the last push and not by the author.",
			Setup: cli.Simple(gitlabowners.New),
		},
		{
			Name:  gitlabpermissions.Name,
			Short: "Give a GitLab group access to the repositories that apps declare",
			Long:  "Shares each repository on the GitLab instance with the group. Access is never revoked.",
			Setup: cli.WithOptions(gitlabpermissions.New, func(flags *pflag.FlagSet, opts *gitlabpermissions.Options) {
				flags.StringVar(&opts.Group, "group", "app-sre", "the full `PATH` of the group")
				flags.StringVar(&opts.Level, "level", "maintainer", "the `LEVEL` to give: guest, reporter, developer, maintainer or owner")
				flags.BoolVar(&opts.AddMembers, "add-members", false, "add the group's members one by one, instead of sharing with the group")
			}),
		},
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

const dashdotdbHelp = "The upload replaces the last snapshot. $DASHDOTDB_SECRET is the path of the secret with Dashdotdb's\n" +
	"url, username and password. --thread-pool-size is 2 unless it is given."

// collector is the Setup of an upload to Dashdotdb. declare returns the option for the secret's path.
func collector[O any](newIntegration func(integrations.Env, O) *integrations.Integration, declare func(*pflag.FlagSet, *O) *string) func(*pflag.FlagSet) cli.Build {
	return func(flags *pflag.FlagSet) cli.Build {
		var opts O
		secret := declare(flags, &opts)
		return func(call cli.Invocation) (reconcile.Integration, error) {
			*secret = call.Environ.Get("DASHDOTDB_SECRET")
			if !flags.Changed("thread-pool-size") {
				call.Env.Concurrency = 2
			}
			return newIntegration(call.Env, opts), nil
		}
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
