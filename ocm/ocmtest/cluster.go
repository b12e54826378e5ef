package ocmtest

import (
	"cmp"
	"maps"
	"net/http"

	"github.com/qontract-go/reconcile/ocm"
)

// Cluster is the fake's side of a cluster: it seeds and inspects without a request.
type Cluster struct {
	server *Server
	id     string
}

// AddCluster stores a managed cluster in an organization, in place of any with its id. Unless the
// record says otherwise, the cluster is a ready OSD one and its id is "id-" and its name. It starts
// with the groups dedicated-admins and cluster-admins, both empty.
func (s *Server) AddCluster(organizationID string, cluster ocm.Cluster) *Cluster {
	cluster.ID = cmp.Or(cluster.ID, "id-"+cluster.Name)
	cluster.State = cmp.Or(cluster.State, ocm.StateReady)
	cluster.Product.ID = cmp.Or(cluster.Product.ID, ocm.ProductOSD)
	cluster.Managed = true
	item := convert[object](cluster)
	item[hidden+"organization"] = object{"id": organizationID}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.put(clustersPath, item)
	c := &Cluster{s, cluster.ID}
	c.addGroups()
	return c
}

func (c *Cluster) addGroups() {
	c.server.put(c.path("groups"), object{"id": ocm.GroupDedicatedAdmins})
	c.server.put(c.path("groups"), object{"id": ocm.GroupClusterAdmins})
}

// Cluster returns the oldest cluster with that name, or nil.
func (s *Server) Cluster(name string) *Cluster {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, item := range s.table(clustersPath).items {
		if item["name"] == name {
			return &Cluster{s, text(item, "id")}
		}
	}
	return nil
}

// ID returns the cluster's id.
func (c *Cluster) ID() string { return c.id }

// Path returns the start of the path of every request for what the cluster has, for a [Fault].
func (c *Cluster) Path() string { return c.path("") }

func (c *Cluster) path(collection string) string { return clustersPath + "/" + c.id + "/" + collection }

// Get returns the cluster's record.
func (c *Cluster) Get() ocm.Cluster {
	return locked(c.server, func() ocm.Cluster { return convert[ocm.Cluster](c.server.table(clustersPath).get(c.id)) })
}

// Update changes the cluster's record, but for its id. The function must not call the fake.
func (c *Cluster) Update(change func(*ocm.Cluster)) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	item := c.server.table(clustersPath).get(c.id)
	cluster := convert[ocm.Cluster](item)
	for key := range convert[object](cluster) {
		delete(item, key)
	}
	change(&cluster)
	cluster.ID = c.id
	maps.Copy(item, convert[object](cluster))
}

// Delete makes the cluster vanish. Its other methods must not be used afterwards.
func (c *Cluster) Delete() { Collection[ocm.Cluster]{c.server, clustersPath}.Delete(c.id) }

func (s *Server) routeClusters() {
	s.serve(resource{
		pattern: clustersPath,
		kind:    "Cluster",
		writes:  []string{http.MethodPost, http.MethodPatch},
		orderBy: "order",
		create:  s.createCluster,
		update:  updateCluster,
		show:    showCluster,
	})
	s.handle("GET "+clusterPattern+"/provision_shard", s.provisionShard)
}

// showCluster leaves the available channels out of listings, as OCM does.
func showCluster(r *http.Request, cluster object) {
	if version, ok := cluster["version"].(object); ok && r.PathValue("id") == "" {
		version = maps.Clone(version)
		delete(version, "available_channels")
		cluster["version"] = version
	}
}
