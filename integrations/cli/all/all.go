// Package all lists every integration of this module as a command. It links them all, with their
// Kubernetes, AWS and Terraform libraries; a program that wants only a few declares those itself.
package all

import (
	"cmp"
	"slices"

	"github.com/qontract-go/reconcile/integrations/cli"
)

// Commands returns the commands, by name.
func Commands() []cli.Command {
	commands := slices.Concat(
		accessCommands(),
		awsCommands(),
		managerCommands(),
		namespaceCommands(),
		ocmCommands(),
		repoCommands(),
		serviceCommands(),
		terraformCommands(),
		upgradeCommands(),
	)
	slices.SortFunc(commands, func(a, b cli.Command) int { return cmp.Compare(a.Name, b.Name) })
	return commands
}
