package all

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations/advancedupgradescheduler"
	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/internal/slack"
	"github.com/qontract-go/reconcile/integrations/ocmupgradescheduler"
	"github.com/qontract-go/reconcile/integrations/ocmupgradeschedulerorg"
	"github.com/qontract-go/reconcile/integrations/ocmupgradeschedulerorgupdater"
	"github.com/qontract-go/reconcile/integrations/openshiftupgradewatcher"
	"github.com/qontract-go/reconcile/integrations/slackclusterusergroups"
)

const schedulerHelp = "Schedules a cluster's highest allowed version within two hours of its window, and records how\n" +
	"long each version has run. --dry-run --report text shows why each other cluster waits."

func upgradeCommands() []cli.Command {
	return []cli.Command{
		{
			Name:  ocmupgradescheduler.Name,
			Short: "Schedule the upgrades of the clusters whose files have an upgradePolicy",
			Long:  schedulerHelp,
			Setup: cli.Simple(ocmupgradescheduler.New),
		},
		{
			Name:  ocmupgradeschedulerorg.Name,
			Short: "Schedule the upgrades of the clusters in organizations' upgradePolicyClusters",
			Long:  schedulerHelp,
			Setup: cli.WithOptions(ocmupgradeschedulerorg.New, func(flags *pflag.FlagSet, opts *ocmupgradeschedulerorg.Options) {
				organizationFlags(flags, &opts.OrgIDs, &opts.ExcludedOrgIDs)
			}),
		},
		{
			Name:      advancedupgradescheduler.Name,
			Aliases:   []string{"aus-upgrade-scheduler-org"},
			Short:     "Schedule the upgrades of the clusters that have sre-capabilities.aus labels in OCM",
			Long:      schedulerHelp + "\n\nAn organization or environment that fails is logged and counted in the metrics, and the exit\ncode stays 0.",
			Setup:     setUpAdvancedScheduler,
			Tolerates: onlyOrganizationsFailed,
		},
		{
			Name:  ocmupgradeschedulerorgupdater.Name,
			Short: "Keep organizations' upgradePolicyClusters in step with OCM, by merge request",
			Long:  "Gives each new cluster the first of upgradePolicyDefaults that matches its labels, and takes out\nthe clusters that OCM no longer has.",
			Setup: func(flags *pflag.FlagSet) cli.Build {
				gateway := gatewayFlags(flags)
				return func(call cli.Invocation) (reconcile.Integration, error) {
					return ocmupgradeschedulerorgupdater.New(call.Env, ocmupgradeschedulerorgupdater.Options{MergeRequests: gateway(call)}), nil
				}
			},
		},
		{
			Name:  openshiftupgradewatcher.Name,
			Short: "Announce in Slack when a cluster starts to upgrade and when it runs a new version",
			Long:  "Posts each announcement once, and mentions the usergroup CLUSTER-cluster. A dry run does not\ncontact Slack.",
			Setup: func(flags *pflag.FlagSet) cli.Build {
				var opts openshiftupgradewatcher.Options
				clusterFlags(flags, &opts.Options)
				return func(call cli.Invocation) (reconcile.Integration, error) {
					opts.SlackAPI = slackURL(call.Environ)
					return openshiftupgradewatcher.New(call.Env, opts), nil
				}
			},
		},
		{
			Name:  slackclusterusergroups.Name,
			Short: "Keep a Slack usergroup of each cluster's users",
			Long:  "Creates CLUSTER-cluster and keeps its members, channel and description. Groups are never deleted.",
			Setup: func(flags *pflag.FlagSet) cli.Build {
				var opts slackclusterusergroups.Options
				flags.StringVar(&opts.Workspace, "workspace-name", "", "work only in the workspace `NAME`")
				flags.StringVar(&opts.Usergroup, "usergroup-name", "", "work only on the usergroup `HANDLE`")
				flags.BoolVar(&opts.AuthTeamHandles, "auth-team-handles", false, "also keep a group named after the GitHub team in an OCM cluster's auth")
				return func(call cli.Invocation) (reconcile.Integration, error) {
					opts.SlackAPI = slackURL(call.Environ)
					return slackclusterusergroups.New(call.Env, opts), nil
				}
			},
		},
	}
}

func organizationFlags(flags *pflag.FlagSet, only, excluded *[]string) {
	flags.StringArrayVar(only, "org-id", nil, "work only on the organization with this `ID`; repeatable")
	flags.StringArrayVar(excluded, "exclude-org-id", nil, "leave out the organization with this `ID`; repeatable")
}

func setUpAdvancedScheduler(flags *pflag.FlagSet) cli.Build {
	var opts advancedupgradescheduler.Options
	organizationFlags(flags, &opts.OrgIDs, &opts.ExcludedOrgIDs)
	listed := flags.String("ocm-org-ids", "", "like --org-id, for a list of `IDS` with commas")
	flags.StringVar(&opts.Environment, "ocm-env", "", "work only in the OCM environment `NAME`")
	flags.BoolVar(&opts.IgnoreSTS, "ignore-sts-clusters", false, "leave out STS clusters, from history and sectors too")
	cli.Variable(flags, "ocm-org-ids", "AUS_OCM_ORG_IDS")
	cli.Variable(flags, "ocm-env", "AUS_OCM_ENV")
	cli.Variable(flags, "ignore-sts-clusters", "IGNORE_STS_CLUSTERS")
	rosaJobFlags(flags, &opts.ROSA)
	return func(call cli.Invocation) (reconcile.Integration, error) {
		opts := opts
		opts.OrgIDs = slices.Concat(opts.OrgIDs, strings.Fields(strings.ReplaceAll(*listed, ",", " ")))
		return advancedupgradescheduler.New(call.Env, opts), nil
	}
}

// onlyOrganizationsFailed tells the failures that the metrics count from those of the run itself,
// such as a missing approval or an interruption, which no alert would notice.
func onlyOrganizationsFailed(report *reconcile.Report) bool {
	return !slices.ContainsFunc(report.Problems, func(p reconcile.Problem) bool { return p.Target == "" && p.Subject == "" }) &&
		report.Count(reconcile.Withheld) == 0 && !errors.Is(report.Err(), context.Canceled)
}

func slackURL(environ cli.Environ) string {
	if url := environ.Get("SLACK_API_URL"); url != "" || !strings.EqualFold(environ.Get("GOV_SLACK"), "true") {
		return url
	}
	return slack.GovURL
}
