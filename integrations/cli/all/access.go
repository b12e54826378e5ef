package all

import (
	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/openshiftclusterrolebindings"
	"github.com/qontract-go/reconcile/integrations/openshiftgroups"
	"github.com/qontract-go/reconcile/integrations/openshiftrolebindings"
	"github.com/qontract-go/reconcile/integrations/openshiftusers"
)

func accessCommands() []cli.Command {
	return []cli.Command{
		{
			Name:  openshiftgroups.Name,
			Short: "Manage the members of OpenShift groups",
			Long: "Adds the users whose roles grant a group, and removes everybody else, in the groups that a\n" +
				"cluster lists in managedGroups. A group is created with its first member, and never deleted.",
			Setup: cli.WithOptions(openshiftgroups.New, func(flags *pflag.FlagSet, opts *openshiftgroups.Options) {
				clusterFlags(flags, &opts.Options)
			}),
		},
		{
			Name:  openshiftusers.Name,
			Short: "Delete the OpenShift users who have lost all access",
			Long: "Deletes a User and its Identities once no role grants a group, a role or a cluster role on\n" +
				"the cluster. Users with an admin label, and those of other identity providers, stay.",
			Setup: cli.WithOptions(openshiftusers.New, func(flags *pflag.FlagSet, opts *openshiftusers.Options) {
				clusterFlags(flags, &opts.Options)
			}),
		},
		{
			Name:  openshiftrolebindings.Name,
			Short: "Manage the RoleBindings of namespaces with managedRoles",
			Long:  "Keeps one RoleBinding for each role and user or bot. Bindings that others made stay.",
			Setup: cli.WithOptions(openshiftrolebindings.New, func(flags *pflag.FlagSet, opts *openshiftrolebindings.Options) {
				clusterFlags(flags, &opts.Options)
				flags.BoolVar(&opts.SupportRoleRef, "support-role-ref", false, "whether to bind an entry's role as a Role, not as a ClusterRole; it takes a `BOOL`")
				flags.Lookup("support-role-ref").NoOptDefVal = "" // it takes a value, as qontract-reconcile's does
			}),
		},
		{
			Name:  openshiftclusterrolebindings.Name,
			Short: "Manage the ClusterRoleBindings of clusters with managedClusterRoles",
			Long:  "Keeps one ClusterRoleBinding for each cluster role and user or bot. Bindings that others made stay.",
			Setup: cli.WithOptions(openshiftclusterrolebindings.New, func(flags *pflag.FlagSet, opts *openshiftclusterrolebindings.Options) {
				clusterFlags(flags, &opts.Options)
			}),
		},
	}
}
