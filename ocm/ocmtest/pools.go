package ocmtest

import (
	"net/http"

	"github.com/qontract-go/reconcile/ocm"
)

// MachinePools returns the pools of a cluster that is not HyperShift.
func (c *Cluster) MachinePools() Collection[ocm.MachinePool] {
	return Collection[ocm.MachinePool]{c.server, c.path("machine_pools")}
}

// NodePools returns the pools of a HyperShift cluster.
func (c *Cluster) NodePools() Collection[ocm.NodePool] {
	return Collection[ocm.NodePool]{c.server, c.path("node_pools")}
}

func (s *Server) routePools() {
	writes := []string{http.MethodPost, http.MethodPatch, http.MethodDelete}
	s.serve(resource{
		pattern: clusterPattern + "/machine_pools",
		kind:    "MachinePool",
		writes:  writes,
		guard:   s.onlyHyperShift(false),
		create:  func(_ *http.Request, pool object) *reply { return checkNewPool(pool, "instance_type") },
		update:  updatePool,
	})
	s.serve(resource{
		pattern: clusterPattern + "/node_pools",
		kind:    "NodePool",
		writes:  writes,
		guard:   s.onlyHyperShift(true),
		create: func(r *http.Request, pool object) *reply {
			if text(pool, "subnet") == "" {
				pool["subnet"] = "subnet-default"
			}
			pool["version"] = object{"raw_id": text(s.record(r), "version.raw_id")}
			return checkNewPool(pool, "aws_node_pool.instance_type")
		},
		update: updatePool,
	})
}

func (s *Server) onlyHyperShift(wanted bool) func(*http.Request) *reply {
	return func(r *http.Request) *reply {
		if is := text(s.record(r), "hypershift.enabled") == "true"; is != wanted {
			return refuse(http.StatusBadRequest, "Hosted clusters have only node pools, and others only machine pools")
		}
		return nil
	}
}

func checkNewPool(pool object, instanceType string) *reply {
	if (pool["replicas"] == nil) == (pool["autoscaling"] == nil) {
		return refuse(http.StatusBadRequest, "Exactly one of 'replicas' and 'autoscaling' is required")
	}
	return require(pool, "id", instanceType)
}

func updatePool(_ *http.Request, pool, patch object) *reply {
	if refusal := fixed(patch, "instance_type", "aws_node_pool", "subnet"); refusal != nil {
		return refusal
	}
	switch {
	case patch["replicas"] != nil && patch["autoscaling"] != nil:
		return refuse(http.StatusBadRequest, "Only one of 'replicas' and 'autoscaling' is allowed")
	case patch["replicas"] != nil:
		delete(pool, "autoscaling")
	case patch["autoscaling"] != nil:
		delete(pool, "replicas")
	}
	return nil
}
