package all

import "github.com/qontract-go/reconcile/integrations/cli"

func serviceCommands() []cli.Command { return nil }
