// Package ocmspec reads the fields of a cluster's file that several OCM integrations share.
package ocmspec

import "errors"

// PoolSize is the part of an entry of "machinePools" that says how many nodes it has. Embed it in a query.
type PoolSize struct {
	Replicas  *int `gql:"replicas"`
	Autoscale *struct {
		Min *int `gql:"min_replicas"`
		Max *int `gql:"max_replicas"`
	} `gql:"autoscale"`
}

// Validate names the field that makes the size impossible, and says why. Without an error, the pool has
// both bounds of Autoscale, or else Replicas.
func (s PoolSize) Validate() (field string, err error) {
	switch bounds := s.Autoscale; {
	case bounds == nil && s.Replicas == nil:
		return "replicas", errors.New("is required, unless there is autoscale")
	case bounds == nil && *s.Replicas < 0:
		return "replicas", errors.New("cannot be negative")
	case bounds == nil:
	case s.Replicas != nil && *s.Replicas != 0:
		return "replicas", errors.New("cannot be set together with autoscale")
	case bounds.Min == nil || bounds.Max == nil:
		return "autoscale", errors.New("needs both min_replicas and max_replicas")
	case *bounds.Min < 0:
		return "autoscale.min_replicas", errors.New("cannot be negative")
	case *bounds.Min > *bounds.Max:
		return "autoscale.min_replicas", errors.New("is above max_replicas")
	}
	return "", nil
}
