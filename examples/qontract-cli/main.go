// Command qontract-cli prints reports about a fleet, and validates a checkout of app-interface.
package main

import (
	"os"

	"github.com/qontract-go/reconcile/integrations/cli/qontractcli"
)

func main() {
	os.Exit(qontractcli.Main())
}
