// Command run-integration runs one integration in a loop, with the environment variables and
// metrics of qontract-reconcile's program of that name.
package main

import (
	"os"

	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/cli/all"
	"github.com/qontract-go/reconcile/integrations/cli/lease"
	"github.com/qontract-go/reconcile/integrations/cli/loop"
)

func main() {
	os.Exit(loop.Program{App: cli.App{Commands: all.Commands()}, Elect: lease.FromEnviron}.Main())
}
