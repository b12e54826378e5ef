package all

import (
	"strconv"

	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/cli/internal/frame"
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
	frame.Opposite(flags, "internal", "external")
	useJumpHostFlag(flags, &opts.UseJumpHost, false)
}

func useJumpHostFlag(flags *pflag.FlagSet, value *bool, initial bool) {
	cli.Switch(flags, value, "use-jump-host", initial, "reach a cluster through its jumpHost")
}
