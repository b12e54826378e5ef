package all

import (
	"strconv"

	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/kit/ockit"
)

// clusterFlags declares the flags of a command that talks to clusters' API servers.
func clusterFlags(flags *pflag.FlagSet, opts *ockit.Options) {
	flags.BoolFunc("internal", "work only on clusters with internal: true; the default is all clusters", func(text string) error {
		internal, err := strconv.ParseBool(text)
		if opts.Network = ockit.External; internal {
			opts.Network = ockit.Internal
		}
		return err
	})
	cli.Opposite(flags, "internal", "external")
	cli.Switch(flags, &opts.UseJumpHost, "use-jump-host", false, "reach a cluster through its jumpHost")
}
