package all

import "github.com/qontract-go/reconcile/integrations/cli"

func repoCommands() []cli.Command { return nil }
