package all

import (
	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/ocmadditionalrouters"
	"github.com/qontract-go/reconcile/integrations/ocmaddons"
	"github.com/qontract-go/reconcile/integrations/ocmawsinfrastructureaccess"
	"github.com/qontract-go/reconcile/integrations/ocmclusters"
	"github.com/qontract-go/reconcile/integrations/ocmexternalconfigurationlabels"
	"github.com/qontract-go/reconcile/integrations/ocmgithubidp"
	"github.com/qontract-go/reconcile/integrations/ocmgroups"
	"github.com/qontract-go/reconcile/integrations/ocmmachinepools"
)

func ocmCommands() []cli.Command {
	return []cli.Command{
		{
			Name:  ocmclusters.Name,
			Short: "Create and update clusters through OCM, and write its facts back",
			Long: "Creates the declared clusters that OCM lacks, updates those that are ready, and proposes one merge\n" +
				"request with their ids, addresses and versions. Never deletes a cluster.",
			Setup: func(flags *pflag.FlagSet) cli.Build {
				var opts ocmclusters.Options
				rosaJobFlags(flags, &opts.ROSA)
				mergeRequests := gatewayFlags(flags)
				return func(call cli.Invocation) (reconcile.Integration, error) {
					opts.MergeRequests = mergeRequests(call)
					return ocmclusters.New(call.Env, opts), nil
				}
			},
		},
		{
			Name:  ocmgroups.Name,
			Short: "Manage the members of dedicated-admins and cluster-admins through OCM",
			Long: "Adds the users whose roles grant a group, and removes everybody else, in the groups that a\n" +
				"cluster lists in managedGroups. Groups are never created or deleted.",
			Setup: cli.Simple(ocmgroups.New),
		},
		{
			Name:  ocmmachinepools.Name,
			Short: "Manage machine pools, and HyperShift's node pools, through OCM",
			Long:  "Creates, updates and deletes the pools of clusters that declare machinePools.",
			Setup: cli.Simple(ocmmachinepools.New),
		},
		{
			Name:  ocmaddons.Name,
			Short: "Install cluster add-ons through OCM",
			Long:  "Installs the add-ons that a cluster declares, and keeps their declared parameters. Never uninstalls.",
			Setup: cli.Simple(ocmaddons.New),
		},
		{
			Name:  ocmadditionalrouters.Name,
			Short: "Manage the additional routers of OSD clusters through OCM",
			Long:  "A router that changes is deleted and created again. The default router is left alone.",
			Setup: cli.Simple(ocmadditionalrouters.New),
		},
		{
			Name:  ocmawsinfrastructureaccess.Name,
			Short: "Manage IAM users' access to the AWS accounts of OSD clusters through OCM",
			Long:  "Covers every OSD cluster, so one that declares no access loses all its grants.",
			Setup: cli.Simple(ocmawsinfrastructureaccess.New),
		},
		{
			Name:  ocmexternalconfigurationlabels.Name,
			Short: "Manage clusters' external configuration labels through OCM",
			Long:  "Only the keys in the organization's allowedClusterExternalConfigLabels are managed.",
			Setup: cli.Simple(ocmexternalconfigurationlabels.New),
		},
		{
			Name:  ocmgithubidp.Name,
			Short: "Manage GitHub login on clusters through OCM",
			Long:  "Gives a cluster one identity provider for each github-org-team entry of its auth.",
			Setup: cli.WithOptions(ocmgithubidp.New, func(flags *pflag.FlagSet, opts *ocmgithubidp.Options) {
				flags.StringVar(&opts.VaultInputPath, "vault-input-path", "", "the `PATH` under which the teams' OAuth applications are kept (required)")
				cli.Switch(flags, &opts.EnableDeletion, "enable-deletion", false, "remove the providers that are no longer declared, locking their users out")
			}),
		},
	}
}
