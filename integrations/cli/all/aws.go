package all

import (
	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations/awsiamkeys"
	"github.com/qontract-go/reconcile/integrations/awssamlidp"
	"github.com/qontract-go/reconcile/integrations/awssamlroles"
	"github.com/qontract-go/reconcile/integrations/awssupportcasessos"
	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/terraformcloudflaredns"
	"github.com/qontract-go/reconcile/integrations/terraformvpcpeerings"
)

func awsCommands() []cli.Command {
	cachedByAccount := func(version string) *cli.ExtendedEarlyExit {
		return &cli.ExtendedEarlyExit{Version: version, ToggleDefault: true, ShardFlags: []string{"account-name"}}
	}
	return []cli.Command{
		{
			Name:  awsiamkeys.Name,
			Short: "Retire the IAM access keys that accounts list in deleteKeys",
			Long: "Disables a key that was made by hand, and deletes a person's. A service user's key is rotated\n" +
				"in turns with terraform-resources.",
			Setup: setUpIAMKeys,
		},
		{
			Name:  awssupportcasessos.Name,
			Short: "Turn AWS's notices of leaked keys into merge requests",
			Long:  "Reads the open support cases of accounts with premiumSupport, and proposes to add each leaked\nkey to its account's deleteKeys.",
			Setup: setUpSupportCases,
		},
		{
			Name:  awssamlidp.Name,
			Short: "Register the SAML identity provider in AWS accounts",
			Long:  "Accounts with sso get the provider. It is deleted from the others, unless --no-enable-deletion\nis given.",
			Setup: setUpSAMLProvider, ExtendedEarlyExit: cachedByAccount("1.0.0"),
		},
		{
			Name:  awssamlroles.Name,
			Short: "Manage the IAM roles that people assume through SAML",
			Long: "A role becomes an IAM role in each account with sso that its aws_groups or user_policies are\n" +
				"in. What is no longer declared is deleted, unless --no-enable-deletion is given.",
			Setup: setUpSAMLRoles, ExtendedEarlyExit: cachedByAccount("1.0.0"),
		},
		{
			Name:  terraformvpcpeerings.Name,
			Short: "Peer clusters' VPCs with those of accounts and of other clusters",
			Long:  "Creates the connections under a cluster's peering, with their routes. To remove one, give it\n\"delete: true\" first.",
			Setup: setUpPeerings, ExtendedEarlyExit: cachedByAccount("0.1.0"),
		},
		{
			Name:  terraformcloudflaredns.Name,
			Short: "Manage Cloudflare DNS zones and records",
			Long:  "Each zone has a Terraform state of its own. Records are deleted without an approval, and zones\nonly with one.",
			Setup: setUpCloudflareDNS,
		},
	}
}

func accountNameFlag(flags *pflag.FlagSet, value *string) {
	flags.StringVar(value, "account-name", "", "work only on the account of this `NAME`")
}

func idpNameFlag(flags *pflag.FlagSet, value *string) {
	flags.StringVar(value, "saml-idp-name", "RedHatInternal", "the identity provider's `NAME` in IAM")
}

func setUpIAMKeys(flags *pflag.FlagSet) cli.Build {
	var opts awsiamkeys.Options
	accountNameFlag(flags, &opts.Account)
	return func(call cli.Invocation) (reconcile.Integration, error) {
		opts.Terraform = terraformEnvironment(call)
		return awsiamkeys.New(call.Env, opts), nil
	}
}

func setUpSupportCases(flags *pflag.FlagSet) cli.Build {
	gateway := gatewayFlags(flags)
	return func(call cli.Invocation) (reconcile.Integration, error) {
		return awssupportcasessos.New(call.Env, awssupportcasessos.Options{MergeRequests: gateway(call), AWSEndpoint: call.Environ.Get("AWS_ENDPOINT_URL")}), nil
	}
}

func setUpSAMLProvider(flags *pflag.FlagSet) cli.Build {
	var opts awssamlidp.Options
	terraform := terraformFlags(flags, true)
	accountNameFlag(flags, &opts.Account)
	idpNameFlag(flags, &opts.IDPName)
	flags.StringVar(&opts.MetadataURL, "saml-metadata-url", "https://auth.redhat.com/auth/realms/EmployeeIDP/protocol/saml/descriptor",
		"download the identity provider's metadata from this `URL`")
	return func(call cli.Invocation) (reconcile.Integration, error) {
		opts.Terraform = terraform(call)
		return awssamlidp.New(call.Env, opts), nil
	}
}

func setUpSAMLRoles(flags *pflag.FlagSet) cli.Build {
	var opts awssamlroles.Options
	terraform := terraformFlags(flags, true)
	accountNameFlag(flags, &opts.Account)
	idpNameFlag(flags, &opts.IDPName)
	flags.IntVar(&opts.MaxSessionHours, "max-session-duration-hours", 6, "the longest session, from 1 to 12 `HOURS`")
	return func(call cli.Invocation) (reconcile.Integration, error) {
		if opts.MaxSessionHours < 1 || opts.MaxSessionHours > 12 {
			return nil, cli.Usagef("--max-session-duration-hours must be from 1 to 12")
		}
		opts.Terraform = terraform(call)
		return awssamlroles.New(call.Env, opts), nil
	}
}

func setUpPeerings(flags *pflag.FlagSet) cli.Build {
	var opts terraformvpcpeerings.Options
	terraform := terraformFlags(flags, false)
	accountNameFlag(flags, &opts.Account)
	return func(call cli.Invocation) (reconcile.Integration, error) {
		opts.Terraform = terraform(call)
		return terraformvpcpeerings.New(call.Env, opts), nil
	}
}

func setUpCloudflareDNS(flags *pflag.FlagSet) cli.Build {
	var opts terraformcloudflaredns.Options
	terraform := terraformFlags(flags, false)
	accountNameFlag(flags, &opts.Account)
	flags.StringVar(&opts.Zone, "zone-name", "", "work only on the zone with this `IDENTIFIER`")
	return func(call cli.Invocation) (reconcile.Integration, error) {
		opts.Terraform = terraform(call)
		return terraformcloudflaredns.New(call.Env, opts), nil
	}
}
