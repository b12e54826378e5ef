package oc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/differ"
	"github.com/qontract-go/reconcile/internal/pyrepr"
)

// definitionWait is how long an apply waits for a type whose definition may be applied alongside.
const definitionWait = 10 * time.Second

func (s *space) shownName() string { return cmp.Or(s.Name, clusterWide) }

// actions returns the namespace's units: the applies, then the removals.
func (s *space) actions(ctx context.Context) [][]reconcile.Action {
	var applies, removals [][]reconcile.Action
	present := sync.OnceValue(func() bool { return s.present(ctx) })
	for _, b := range s.buckets {
		if s.OnInventory != nil {
			s.OnInventory(Inventory{s.cluster, s.shownName(), b.typ, b.current, len(b.desired)})
		}
		for _, name := range slices.Sorted(maps.Keys(b.desired)) {
			item := b.desired[name]
			if c, err := b.compare(ctx, item); err != nil {
				s.objectProblem(item.Outline, err)
			} else if c != nil && (!b.resource.Namespaced && b.resource.Kind != "" || present()) {
				applies = append(applies, c.units(ctx)...)
			}
		}
		removals = append(removals, b.removals()...)
	}
	for _, b := range s.buckets {
		b.live, b.desired = nil, nil // the actions keep the space alive, but need only their own objects
	}
	s.Objects, s.Pending, s.pods, s.roots = nil, nil, nil, nil
	return append(applies, removals...)
}

// present tells whether to plan applies in the namespace.
func (s *space) present(ctx context.Context) bool {
	inhabited := slices.ContainsFunc(s.buckets, func(b *bucket) bool { return b.resource.Namespaced && b.current > 0 })
	if s.Name == "" || s.WaitForNamespace > 0 || inhabited {
		return true
	}
	exists, err := s.client.NamespaceExists(ctx, s.Name)
	switch {
	case errors.Is(err, reconcile.ErrForbidden):
		return true // the apply will tell
	case err != nil:
		s.problem(s.Name, err)
	case !exists:
		s.warn(ctx, "namespace does not exist (yet).")
	}
	return exists
}

// action is the outline of one on a named object.
func (s *space) action(verb, typ, name string, stage int) reconcile.Action {
	scope := s.scope(s.Name)
	return reconcile.Action{
		Verb: verb, Target: s.target(), Scope: scope, Subject: scope + "/" + typ + "/" + name,
		Stage: stage, Independent: true,
	}
}

func (b *bucket) write(verb, name string, stage int) reconcile.Action {
	s := b.space
	action := s.action(verb, b.typ, name, stage)
	action.Log = pyrepr.List(verb, "privileged="+pythonText(s.Privileged), s.cluster, s.shownName(), b.typ, name)
	return action
}

// change is a declared object that needs an apply.
type change struct {
	*bucket
	item Pending
	diff []differ.Field

	mu      sync.Mutex
	outcome Outcome
	writes  int
}

// compare returns nil for an object that needs no apply.
func (b *bucket) compare(ctx context.Context, item Pending) (*change, error) {
	live := b.live[item.Outline.Name()]
	if item.Build != nil {
		if !live.IsZero() && b.space.Caller != "" {
			if _, err := b.needsApply(live, item.Outline); err != nil {
				return nil, err
			}
		}
		return &change{bucket: b, item: item, diff: []differ.Field{{Desired: "(known after apply)"}}}, nil
	}
	if err := item.Outline.checkStringData(); err != nil {
		return nil, err
	}
	desired := keepRestarts(item.Outline, live)
	if b.space.CheckReferences {
		if err := b.space.checkReferences(ctx, desired); err != nil {
			return nil, err
		}
	}
	if needed, err := b.needsApply(live, desired); !needed {
		return nil, err
	}
	return &change{bucket: b, item: item, diff: b.explain(live, desired)}, nil
}

// explain adds a change of hands to the diff, and says why an apply that changes no field is needed.
func (b *bucket) explain(live, desired Object) []differ.Field {
	diff := explain(live, desired)
	if live.IsZero() {
		return diff
	}
	for _, mark := range [][2]string{{AnnotationIntegration, b.space.Integration}, {AnnotationCaller, b.space.Caller}} {
		if current := live.Annotation(mark[0]); mark[1] != "" && current != mark[1] {
			field := differ.Field{Path: childPath("metadata.annotations", mark[0]), Desired: strconv.Quote(mark[1])}
			if current != "" {
				field.Current = strconv.Quote(current)
			}
			diff = append(diff, field)
		}
	}
	if len(diff) == 0 && live.Annotation(AnnotationHash) != desired.Hash() {
		diff = []differ.Field{{Path: childPath("metadata.annotations", AnnotationHash), Current: "(outdated)", Desired: "(current)"}}
	}
	return diff
}

// units has the apply with its restarts, which would be lost if the apply ran without them, and then any checks.
func (c *change) units(ctx context.Context) [][]reconcile.Action {
	apply := c.write("apply", c.item.Outline.Name(), c.space.Stage)
	apply.Diff, apply.Do, apply.Note = c.diff, c.apply, c.note
	restarts, err := c.restarts(ctx)
	if err != nil {
		c.space.objectProblem(c.item.Outline, fmt.Errorf("not applied, since the pods to restart are unknown: %w", err))
		return nil
	}
	return append([][]reconcile.Action{append([]reconcile.Action{apply}, restarts...)}, c.checks()...)
}

func (c *change) apply(ctx context.Context) error {
	s := c.space
	desired, err := c.build(ctx)
	if err == nil {
		err = c.awaitPrerequisites(ctx, desired)
	}
	outcome := Unchanged
	if err == nil {
		outcome, err = s.client.applyWith(ctx, s.Name, regrouped(desired, c.resource), func(live Object) (Object, error) {
			desired := keepRestarts(desired, live)
			if needed, err := c.needsApply(live, desired); !needed {
				return Object{}, err
			}
			return regrouped(s.stamped(desired), c.resource), nil
		})
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.outcome = outcome; err != nil {
		c.outcome = ""
		if source := cmp.Or(desired.source, c.item.Outline.source); source != "" {
			err = fmt.Errorf("%s: %w", source, err)
		}
	}
	if outcome != Unchanged {
		c.writes++
	}
	return err
}

func (c *change) build(ctx context.Context) (Object, error) {
	outline := c.item.Outline
	if c.item.Build == nil {
		return outline, nil
	}
	built, err := c.item.Build(ctx)
	if err == nil && (built.Type() != outline.Type() || built.Name() != outline.Name()) {
		err = reconcile.Errorf(reconcile.ErrInvalid, "%s was planned, but %s was built", outline, built)
	}
	return built, err
}

func (c *change) awaitPrerequisites(ctx context.Context, desired Object) error {
	s := c.space
	if s.WaitForNamespace > 0 && s.Name != "" {
		err := poll(ctx, s.WaitForNamespace, "namespace "+s.Name, func() (bool, error) { return s.client.NamespaceExists(ctx, s.Name) })
		if err != nil {
			return err
		}
	}
	if c.resource.Kind != "" {
		return nil
	}
	var unserved error
	err := poll(ctx, definitionWait, desired.Type(), func() (bool, error) {
		_, unserved = s.client.exact(ctx, desired.APIVersion(), desired.Kind())
		return !errors.Is(unserved, ErrUnknownKind), nil
	})
	return cmp.Or(unserved, err)
}

func (c *change) note() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.outcome == Created || c.outcome == Patched {
		return ""
	}
	return string(c.outcome)
}

func (b *bucket) removals() (units [][]reconcile.Action) {
	s := b.space
	stage := s.Stage + 1
	if s.PruneAlongside {
		stage = s.Stage
	}
	owned := 0
	for _, name := range slices.Sorted(maps.Keys(b.live)) {
		live := b.live[name]
		_, declared := b.desired[name]
		if live.IsZero() || !s.mayPrune(live) || !declared && s.keeps(live) {
			continue
		}
		owned++
		if declared || b.spared[name] || s.NoPrune || live.Text("metadata", "deletionTimestamp") != "" {
			continue
		}
		uid := live.uid()
		removal := b.write("delete", name, stage)
		removal.Kind, removal.Do = reconcile.Removal, func(ctx context.Context) error { return b.prune(ctx, name, uid) }
		if s.Hold != nil {
			removal.Hold = s.Hold(s.cluster, live)
		}
		if other := s.inDoubt[name]; other != "" && !b.resource.Namespaced && removal.Hold == nil {
			removal.Hold = reconcile.Errorf(reconcile.ErrInvalid, "namespace %s, which has a problem, may declare it", other)
		}
		units = append(units, []reconcile.Action{removal})
	}
	s.plan.AddOwned(s.target(), owned)
	return units
}

// prune deletes the very object that was planned, and only if it is still the engine's.
func (b *bucket) prune(ctx context.Context, name, uid string) error {
	s := b.space
	return retryConflicts(func() error {
		live, err := s.client.find(ctx, b.resource, s.Name, name)
		switch {
		case err != nil || live.IsZero():
			return err
		case live.uid() != uid:
			return reconcile.Errorf(reconcile.ErrConflict, "the plan is stale: %s has been replaced since", live)
		case !s.mayPrune(live) || s.keeps(live):
			return reconcile.Errorf(reconcile.ErrConflict, "the plan is stale: %s has changed hands since", live)
		}
		return s.client.remove(ctx, live, "Background", "uid", "resourceVersion")
	})
}
