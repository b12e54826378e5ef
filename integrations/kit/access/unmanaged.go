package access

import (
	"slices"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations"
)

// ReportUnmanaged adds a problem for each group of a cluster that has members but is not among managed.
func ReportUnmanaged(in *integrations.Input, cluster string, groups map[string]Group, managed []string) {
	for name, group := range groups {
		if len(group.Members) > 0 && !slices.Contains(managed, name) {
			in.AddProblem(reconcile.Problem{Target: cluster, Scope: name, Err: in.Data.Errorf(group.Role, group.Field,
				"invalid cluster/group combination: %s/%s (hint: should be added to managedGroups)", cluster, name)})
		}
	}
}
