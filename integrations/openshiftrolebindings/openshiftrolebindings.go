// Package openshiftrolebindings keeps a RoleBinding for each role and subject that app-interface
// grants in a namespace with managedRoles.
package openshiftrolebindings

import (
	"cmp"
	"context"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/internal/bindings"
	"github.com/qontract-go/reconcile/integrations/kit/ockit"
)

// Name is the integration's name on the command line.
const Name = "openshift-rolebindings"

const version = "0.3.0"

// Options are the integration's settings.
type Options struct {
	ockit.Options
	// SupportRoleRef binds an entry's "role" as a Role of the namespace, not as a ClusterRole.
	SupportRoleRef bool
}

// New returns the integration. Its targets are clusters, and it shards by cluster/namespace.
func New(env integrations.Env, opts Options) *integrations.Integration {
	return integrations.New(env, integrations.Definition[bindings.Cluster]{Name: Name, Desired: opts.desired, Plan: plan})
}

type namespace struct {
	Name         string        `gql:"name,required"`
	ManagedRoles bool          `gql:"managedRoles"`
	Delete       bool          `gql:"delete"`
	ClusterAdmin bool          `gql:"clusterAdmin"`
	Cluster      ockit.Cluster `gql:"cluster,required"`
}

func (o Options) desired(ctx context.Context, in *integrations.Input) (map[string]bindings.Cluster, error) {
	namespaces, err := appinterface.NewQuery[namespace]("namespaces_v1", "/openshift/namespace-1.yml").List(ctx, in.Data)
	if err != nil {
		return nil, err
	}
	clusters, refused := map[string]bindings.Cluster{}, map[string]bool{}
	paths := map[string]string{}
	for _, ns := range namespaces {
		name := ns.Cluster.Name
		if paths[name] = cmp.Or(paths[name], ns.Cluster.Path); paths[name] != ns.Cluster.Path {
			// Or one cluster would be granted what is declared for the other.
			in.AddProblem(reconcile.Problem{Target: name, Err: in.Data.Errorf(ns.Cluster.Path, "name", "data%s has this name too", paths[name])})
			refused[name] = true
			delete(clusters, name)
		}
		if !ns.ManagedRoles || ns.Delete || ns.Name == "" || refused[name] || !in.Shard.Owns(name+"/"+ns.Name) {
			continue
		}
		if _, known := clusters[name]; !known {
			admitted, err := o.Admit(ctx, in, &ns.Cluster)
			if err != nil {
				return nil, err
			}
			if refused[name] = !admitted; refused[name] {
				continue
			}
			clusters[name] = bindings.Cluster{Cluster: ns.Cluster, Places: map[string]bindings.Place{}}
		}
		places := clusters[name].Places
		places[ns.Name] = bindings.Place{Privileged: ns.ClusterAdmin || places[ns.Name].Privileged}
	}
	return clusters, bindings.Grant(ctx, in, clusters, o.SupportRoleRef)
}

func plan(ctx context.Context, run *integrations.Run, clusters map[string]bindings.Cluster) error {
	return bindings.Plan(ctx, run, version, clusters)
}
