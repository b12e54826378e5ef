package all

import "github.com/qontract-go/reconcile/integrations/cli"

func awsCommands() []cli.Command { return nil }
