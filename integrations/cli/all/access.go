package all

import "github.com/qontract-go/reconcile/integrations/cli"

func accessCommands() []cli.Command { return nil }
