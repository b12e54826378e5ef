package oc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/qontract-go/reconcile"
)

// space is one namespace on its way to actions. One goroutine at a time works on it.
type space struct {
	*planner
	*Namespace
	client  *Client
	buckets []*bucket
	// byType finds a bucket by each spelling of its type.
	byType map[string]*bucket
	// unread says that a sweep could not read the namespace.
	unread bool
	// inDoubt gives, for an object's name, a namespace that manages it and whose declarations are not all known.
	inDoubt map[string]string
	// pods and roots spare repeated reads when several objects recycle.
	pods  []Object
	roots map[string]Object
}

// bucket holds one type's objects in one namespace, by name.
type bucket struct {
	space      *space
	typ        string
	resource   Resource // zero if the type is not served
	overridden bool
	names      map[string]bool // nil for all
	desired    map[string]Pending
	// live has the declared objects and those that might be pruned; current counts the others too.
	live    map[string]Object
	current int
	// spared names cluster-scoped objects that another namespace declares.
	spared map[string]bool
}

type resolution struct {
	resource Resource
	err      error
}

// takeInventory sorts the declared objects into buckets and reads the live ones. An error is the cluster's.
func (p *planner) takeInventory(ctx context.Context, namespaces []*Namespace) ([]*space, error) {
	inDoubt := map[string]string{}
	fail := func(ns *Namespace, err error) {
		p.problem(ns.Name, err)
		for _, names := range ns.Names {
			for _, name := range names {
				inDoubt[name] = ns.Name
			}
		}
	}
	for _, ns := range namespaces {
		for _, fault := range ns.Faults {
			fail(ns, fault)
		}
	}
	var spaces []*space
	resolved := map[string]resolution{}
	for _, ns := range namespaces {
		s := &space{planner: p, Namespace: ns, byType: map[string]*bucket{}, inDoubt: inDoubt}
		if len(ns.Types)+len(ns.Objects)+len(ns.Pending) == 0 {
			continue
		}
		var err error
		if s.client, err = p.Clusters.client(ctx, p.cluster, ns.Privileged); err == nil {
			err = s.makeBuckets(ctx, resolved)
		}
		switch {
		case err == nil:
			s.sortDesired()
			spaces = append(spaces, s)
		case ns.Sweep:
			s.skipSweep(ctx, err)
		case s.client == nil && ns.Privileged && !errors.Is(err, reconcile.ErrUnavailable),
			s.client != nil && errors.Is(err, reconcile.ErrInvalid):
			fail(ns, err) // the cluster's other namespaces may be fine
		default:
			return nil, err
		}
	}
	spareClusterScoped(spaces)
	if err := p.read(ctx, spaces); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(spaces, func(s *space) bool { return s.unread }), nil
}

func (s *space) skipSweep(ctx context.Context, err error) {
	s.unread = true
	s.warn(ctx, fmt.Sprintf("not swept: %v", err))
}

func (s *space) warn(ctx context.Context, message string) {
	s.Logger.WarnContext(ctx, fmt.Sprintf("[%s/%s] %s", s.cluster, s.shownName(), message))
}

func (s *space) makeBuckets(ctx context.Context, resolved map[string]resolution) error {
	for _, typ := range slices.Concat(slices.Sorted(maps.Keys(s.Names)), slices.Sorted(maps.Keys(s.Overrides))) {
		if !slices.Contains(s.Types, typ) {
			return reconcile.Errorf(reconcile.ErrInvalid, "names or an override are given for %s, which is not a managed type", typ)
		}
	}
	for _, managed := range s.Types {
		typ := cmp.Or(s.Overrides[managed], managed)
		found, known := resolved[typ]
		if !known {
			found.resource, found.err = s.client.Resolve(ctx, typ)
			resolved[typ] = found
			if errors.Is(found.err, ErrUnknownKind) {
				s.Logger.WarnContext(ctx, fmt.Sprintf("[%s] %v.", s.cluster, found.err))
			}
		}
		if found.err != nil && !errors.Is(found.err, ErrUnknownKind) {
			return found.err
		}
		if err := s.addBucket(managed, typ, found.resource); err != nil {
			return err
		}
	}
	return nil
}

func (s *space) addBucket(managed, typ string, r Resource) error {
	names, restricted := s.Names[managed]
	switch {
	case r.Namespaced && s.Name == "":
		return reconcile.Errorf(reconcile.ErrInvalid, "%s is namespaced, so it cannot be managed cluster-wide", typ)
	case r.Kind != "" && !r.Namespaced && s.Name != "" && !restricted:
		return reconcile.Errorf(reconcile.ErrInvalid, "%s is cluster-scoped, so a namespace can manage it only by name", typ)
	}
	identity := cmp.Or(r.Type(), qualified(splitType(typ)))
	b := s.byType[identity]
	if b == nil {
		b = &bucket{space: s, typ: typ, resource: r, desired: map[string]Pending{}, live: map[string]Object{}}
		s.buckets = append(s.buckets, b)
	}
	b.overridden = b.overridden || typ != managed
	s.byType[identity], s.byType[qualified(splitType(managed))] = b, b
	if restricted && b.names == nil {
		b.names = map[string]bool{}
	}
	for _, name := range names {
		b.names[name] = true
	}
	return nil
}

func (s *space) sortDesired() {
	for _, o := range s.Objects {
		s.declare(Pending{Outline: o})
	}
	for _, pending := range s.Pending {
		if pending.Build == nil {
			s.objectProblem(pending.Outline, reconcile.Errorf(reconcile.ErrInvalid, "a pending object needs Build"))
			continue
		}
		s.declare(pending)
	}
}

func (s *space) declare(item Pending) {
	o := item.Outline
	b := cmp.Or(s.byType[o.Type()], s.byType[o.Kind()])
	if b == nil && o.APIVersion() == "v1" {
		b = s.legacyBucket(o)
	}
	flaw := ""
	switch {
	case b == nil || b.resource.Kind != "" && !b.overridden && regrouped(o, b.resource).group() != b.resource.Group:
		flaw = "unknown kind: " + o.Type() + " is not among the managed types"
	case b.names != nil && !b.names[o.Name()]:
		flaw = "desired item is not managed: its name is not among the managed names"
	case !b.desired[o.Name()].Outline.IsZero():
		flaw = "desired item already exists"
	case b.resource.Namespaced && o.Namespace() != "" && o.Namespace() != s.Name:
		flaw = fmt.Sprintf("metadata.namespace: is %q, not %q", o.Namespace(), s.Name)
	default:
		b.desired[o.Name()] = item
		return
	}
	s.objectProblem(o, reconcile.Errorf(reconcile.ErrInvalid, "%s", flaw))
}

func (s *space) legacyBucket(o Object) *bucket {
	for _, b := range s.buckets {
		if b.resource.Kind == o.Kind() && regrouped(o, b.resource).group() == b.resource.Group {
			return b
		}
	}
	return nil
}

func (s *space) objectProblem(o Object, err error) {
	if err = fmt.Errorf("%s: %w", o, err); o.source != "" {
		err = fmt.Errorf("%s: %w", o.source, err)
	}
	s.problem(s.Name, err)
}

func spareClusterScoped(spaces []*space) {
	declared := map[Resource]map[string]bool{}
	for _, s := range spaces {
		for _, b := range s.buckets {
			if b.resource.Namespaced {
				continue
			}
			if declared[b.resource] == nil {
				declared[b.resource] = map[string]bool{}
			}
			b.spared = declared[b.resource]
			for name := range b.desired {
				b.spared[name] = true
			}
		}
	}
}
