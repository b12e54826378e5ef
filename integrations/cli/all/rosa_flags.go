package all

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/kit/rosakit"
)

// rosaJobFlags declares the flags of the commands that run the rosa CLI in a Job.
func rosaJobFlags(flags *pflag.FlagSet, opts *rosakit.Options) {
	declare := func(value *string, name, usage string) {
		flags.StringVar(value, name, "", usage)
		cli.Variable(flags, name, strings.ToUpper(strings.ReplaceAll(name, "-", "_")))
	}
	declare(&opts.Cluster, "job-controller-cluster", "the `CLUSTER` that runs the rosa CLI's Jobs")
	declare(&opts.Namespace, "job-controller-namespace", "the `NAMESPACE` of those Jobs")
	declare(&opts.ServiceAccount, "rosa-job-service-account", "the `NAME` of their service account")
	declare(&opts.Image, "rosa-job-image", "their `IMAGE`, which has bash, rosa, aws and jq")
	declare(&opts.Role, "rosa-role", "the `NAME` of the IAM role that they assume in a ROSA cluster's account")
}
