package all

import (
	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/gabiauthorizedusers"
	"github.com/qontract-go/reconcile/integrations/glitchtipprojectdsn"
	"github.com/qontract-go/reconcile/integrations/kit/nskit"
	"github.com/qontract-go/reconcile/integrations/openshiftlimitranges"
	"github.com/qontract-go/reconcile/integrations/openshiftnamespacelabels"
	"github.com/qontract-go/reconcile/integrations/openshiftnetworkpolicies"
	"github.com/qontract-go/reconcile/integrations/openshiftresourcequotas"
	"github.com/qontract-go/reconcile/integrations/openshiftroutes"
	"github.com/qontract-go/reconcile/integrations/openshiftvaultsecrets"
)

// namespaceFlags declares the flags of a command that works on namespaces.
func namespaceFlags(flags *pflag.FlagSet, opts *nskit.Options) {
	clusterFlags(flags, &opts.Options)
	flags.StringArrayVar(&opts.Clusters, "cluster-name", nil, "work only on the cluster `NAME`; repeatable in a dry run")
	flags.StringVar(&opts.Namespace, "namespace-name", "", "work only on the namespaces called `NAME`")
	cli.Switch(flags, &opts.PruneUndeclared, "prune-undeclared", false, "also remove what this integration left in namespaces that no longer declare anything")
}

func namespaceCommands() []cli.Command {
	return []cli.Command{
		{
			Name:  openshiftlimitranges.Name,
			Short: "Manage the LimitRange of namespaces with limitRanges",
			Setup: cli.WithOptions(openshiftlimitranges.New, func(flags *pflag.FlagSet, opts *openshiftlimitranges.Options) {
				namespaceFlags(flags, &opts.Options)
				cli.Switch(flags, &opts.TakeOver, "take-over", true, "delete the LimitRanges that others made in those namespaces")
			}),

			Unsharded: true,
		},
		{
			Name:  openshiftresourcequotas.Name,
			Short: "Manage the ResourceQuotas of namespaces with a quota",
			Setup: cli.WithOptions(openshiftresourcequotas.New, func(flags *pflag.FlagSet, opts *openshiftresourcequotas.Options) {
				namespaceFlags(flags, &opts.Options)
				cli.Switch(flags, &opts.TakeOver, "take-over", false, "delete the ResourceQuotas that others made in those namespaces")
			}),

			Unsharded: true,
		},
		{
			Name:  openshiftnetworkpolicies.Name,
			Short: "Admit traffic from the namespaces in networkPoliciesAllow",
			Setup: cli.WithOptions(openshiftnetworkpolicies.New, func(flags *pflag.FlagSet, opts *openshiftnetworkpolicies.Options) {
				namespaceFlags(flags, &opts.Options)
			}),
		},
		{
			Name:  openshiftnamespacelabels.Name,
			Short: "Manage the labels that namespaces declare",
			Long:  "Records in the state which labels it has set, and touches no others.",
			Setup: cli.WithOptions(openshiftnamespacelabels.New, func(flags *pflag.FlagSet, opts *openshiftnamespacelabels.Options) {
				namespaceFlags(flags, &opts.Options)
			}),
		},
		{
			Name:  openshiftroutes.Name,
			Short: "Manage the Routes among openshiftResources",
			Long:  "Takes TLS settings from Vault, and refuses a certificate for another host.",
			Setup: cli.WithOptions(openshiftroutes.New, func(flags *pflag.FlagSet, opts *openshiftroutes.Options) {
				namespaceFlags(flags, &opts.Options)
			}),
		},
		{
			Name:  openshiftvaultsecrets.Name,
			Short: "Manage the Secrets that come from Vault",
			Long:  "Keeps a Secret for each vault-secret among openshiftResources. One with\nvalidate_alertmanager_config needs amtool on PATH.",
			Setup: cli.WithOptions(openshiftvaultsecrets.New, func(flags *pflag.FlagSet, opts *openshiftvaultsecrets.Options) {
				namespaceFlags(flags, &opts.Options)
			}),
		},
		{
			Name:  gabiauthorizedusers.Name,
			Short: "Publish who may query a database through GABI",
			Setup: cli.WithOptions(gabiauthorizedusers.New, func(flags *pflag.FlagSet, opts *gabiauthorizedusers.Options) {
				namespaceFlags(flags, &opts.Options)
			}),

			Unsharded: true,
		},
		{
			Name:  glitchtipprojectdsn.Name,
			Short: "Deliver the DSNs of GlitchTip projects as Secrets",
			Setup: cli.WithOptions(glitchtipprojectdsn.New, func(flags *pflag.FlagSet, opts *glitchtipprojectdsn.Options) {
				namespaceFlags(flags, &opts.Options)
				flags.StringVar(&opts.Instance, "instance", "", "work only on the projects of the GlitchTip instance `NAME`")
			}),

			Unsharded: true,
		},
	}
}
