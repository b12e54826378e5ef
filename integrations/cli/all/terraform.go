package all

import (
	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/cli/internal/frame"
	"github.com/qontract-go/reconcile/integrations/terraformresources"
)

func terraformCommands() []cli.Command {
	return []cli.Command{{
		Name:  terraformresources.Name,
		Short: "Provision the AWS resources that namespaces declare, and deliver their Secrets",
		Long: "Runs Terraform for each AWS account, then writes each resource's outputs to a Secret in its\n" +
			"namespace. A deletion needs an approval in the account's file, or --enable-deletion.",
		Setup: setUpTerraformResources,

		ExtendedEarlyExit: &cli.ExtendedEarlyExit{Version: "0.5.5", ShardFlags: []string{"account-name"}},
	}}
}

func setUpTerraformResources(flags *pflag.FlagSet) cli.Build {
	var opts terraformresources.Options
	terraform := terraformFlags(flags, false)
	clusterFlags(flags, &opts.Options)
	flags.StringArrayVar(&opts.Accounts, "account-name", nil, "plan only this `ACCOUNT`; more than one needs --dry-run")
	flags.StringArrayVar(&opts.ExcludedAccounts, "exclude-accounts", nil, "leave this `ACCOUNT` out; may be repeated, and needs --dry-run")
	flags.BoolVar(&opts.Light, "light", false, "deliver the outputs that are in the state, and have Terraform plan nothing")
	frame.Opposite(flags, "light", "full")
	flags.StringVar(&opts.VaultOutputPath, "vault-output-path", "", "keep a copy of each resource's outputs under this `PATH` in Vault")
	flags.StringVar(&opts.IODir, "io-dir", "throughput/", "the `DIR` for the list of IAM users that are deleted")
	return func(call cli.Invocation) (reconcile.Integration, error) {
		opts.Terraform, opts.GitHubAPI = terraform(call), call.Environ.Get("GITHUB_API")
		return terraformresources.New(call.Env, opts), nil
	}
}
