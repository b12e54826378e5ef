// Command qontract-reconcile runs one integration once, with the flags, configuration and exit
// codes of the Python program of that name.
package main

import (
	"os"

	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/cli/all"
)

func main() {
	os.Exit(cli.Main(all.Commands()...))
}
