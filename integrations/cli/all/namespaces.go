package all

import "github.com/qontract-go/reconcile/integrations/cli"

func namespaceCommands() []cli.Command { return nil }
