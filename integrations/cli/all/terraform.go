package all

import "github.com/qontract-go/reconcile/integrations/cli"

func terraformCommands() []cli.Command { return nil }
