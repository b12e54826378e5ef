package all

import (
	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/ocmgroups"
)

func ocmCommands() []cli.Command {
	return []cli.Command{
		{
			Name:  ocmgroups.Name,
			Short: "Manage the members of dedicated-admins and cluster-admins through OCM",
			Long: "Adds the users whose roles grant a group, and removes everybody else, in the groups that a\n" +
				"cluster lists in managedGroups. Groups are never created or deleted.",
			Setup: cli.Simple(ocmgroups.New),
		},
	}
}
