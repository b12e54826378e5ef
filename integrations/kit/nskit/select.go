package nskit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/kit/ockit"
)

// Namespace is what every query for namespaces needs. Embed it.
type Namespace struct {
	// Path is the datafile's, below data/.
	Path string `gql:"path,required"`
	Name string `gql:"name,required"`
	// Delete says that the namespace is marked for deletion.
	Delete bool `gql:"delete"`
	// ClusterAdmin has the namespace read and written with the cluster's admin token.
	ClusterAdmin bool          `gql:"clusterAdmin"`
	Cluster      ockit.Cluster `gql:"cluster,required"`
}

// Key is "cluster/namespace", by which namespaces are sharded.
func (n Namespace) Key() string { return n.Cluster.Name + "/" + n.Name }

func (n Namespace) hasValidName() bool { return len(validation.IsDNS1123Label(n.Name)) == 0 }

// Record is any struct that embeds [Namespace].
type Record interface{ base() Namespace }

func (n Namespace) base() Namespace { return n }

// Options say which namespaces to work on, and how to reach them. Embed it in an integration's options.
type Options struct {
	ockit.Options
	// Clusters, if any, are the only clusters. With more than one, a plan of [New] can only be dry-run.
	Clusters []string
	// Namespace, if set, is the only namespace of each cluster.
	Namespace string
	// PruneUndeclared also visits the namespaces that declare nothing, and removes what the integration
	// left there. It never takes over, and one that cannot be read is only a warning.
	PruneUndeclared bool
}

func (o Options) names(ns Namespace) bool {
	return (len(o.Clusters) == 0 || slices.Contains(o.Clusters, ns.Cluster.Name)) && (o.Namespace == "" || o.Namespace == ns.Name)
}

// Visits tells whether to work on a namespace: if it declares something, or is to be swept.
func (o Options) Visits(ns Namespace, declares bool) bool {
	return declares || o.PruneUndeclared && ns.hasValidName() // nothing is left where nothing can be
}

// Cluster is an admitted cluster with its selected namespaces, in path order.
type Cluster[N Record] struct {
	ockit.Cluster
	Namespaces []N
}

// Select queries all namespaces as N. It returns, by cluster, those that keep accepts and the options
// admit, but none that is marked for deletion. Sharding and [Options.Visits] are up to keep. An accepted
// namespace is left out as a problem if its name is invalid, or if two files declare its cluster's name.
func Select[N Record](ctx context.Context, in *integrations.Input, opts Options, keep func(N) bool) (map[string]Cluster[N], error) {
	all, err := appinterface.NewQuery[N]("namespaces_v1", "/openshift/namespace-1.yml").List(ctx, in.Data)
	if err != nil {
		return nil, err
	}
	selected, refused, ambiguous := map[string]Cluster[N]{}, map[string]bool{}, ambiguousClusters(in, all)
	all = slices.DeleteFunc(all, func(record N) bool { return !opts.names(record.base()) })
	if len(all) == 0 && (len(opts.Clusters) > 0 || opts.Namespace != "") {
		in.Logger.WarnContext(ctx, fmt.Sprintf("no namespace matches the cluster names %q and the namespace name %q", opts.Clusters, opts.Namespace))
	}
	for _, record := range all {
		ns := record.base()
		name := ns.Cluster.Name
		if ns.Delete || refused[name] || !keep(record) {
			continue
		}
		if err := ambiguous[name]; err != nil {
			in.AddProblem(reconcile.Problem{Target: name, Err: err})
			refused[name] = true
			continue
		}
		cluster, known := selected[name]
		if !known {
			cluster.Cluster = ns.Cluster
			admitted, err := opts.Admit(ctx, in, &cluster.Cluster)
			if err != nil {
				return nil, err
			}
			if refused[name] = !admitted; refused[name] {
				continue
			}
		}
		if !ns.hasValidName() {
			in.AddProblem(reconcile.Problem{
				Target: name, Subject: "data" + ns.Path,
				Err: in.Data.Errorf(ns.Path, "name", "%q is not a namespace's name: at most 63 lower-case letters, digits and -", ns.Name),
			})
			continue
		}
		cluster.Namespaces = append(cluster.Namespaces, record)
		selected[name] = cluster
	}
	return selected, nil
}

// ambiguousClusters finds the names that two files declare. One cluster would get what is meant for the other.
func ambiguousClusters[N Record](in *integrations.Input, all []N) map[string]error {
	paths, ambiguous := map[string]string{}, map[string]error{}
	for _, record := range all {
		c := record.base().Cluster
		if paths[c.Name] = cmp.Or(paths[c.Name], c.Path); paths[c.Name] != c.Path && ambiguous[c.Name] == nil {
			ambiguous[c.Name] = in.Data.Errorf(c.Path, "name", "data%s has this name too", paths[c.Name])
		}
	}
	return ambiguous
}
