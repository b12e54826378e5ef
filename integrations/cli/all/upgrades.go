package all

import "github.com/qontract-go/reconcile/integrations/cli"

func upgradeCommands() []cli.Command { return nil }
