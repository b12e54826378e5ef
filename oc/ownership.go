package oc

import (
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/oc/internal/nested"
)

func (p *planner) owns(live Object) bool {
	if live.Annotation(AnnotationIntegration) != p.Integration || live.Annotation(AnnotationHash) == "" {
		return false
	}
	stored := live.Annotation(AnnotationVersion)
	if stored == p.Version {
		return true
	}
	version, err := semver.StrictNewVersion(stored)
	return err == nil && version.Major() == p.major
}

func (s *space) takesOver() bool { return s.TakeOver && !s.Sweep }

func (s *space) keeps(live Object) bool { return s.Keep != nil && s.Keep(s.cluster, live) }

// mayPrune tells whether a live object is the engine's to delete once it is not declared.
func (s *space) mayPrune(live Object) bool {
	if s.owns(live) {
		// An operator may have copied our annotations from a parent.
		return (s.Caller == "" || live.Annotation(AnnotationCaller) == s.Caller) && !slices.ContainsFunc(live.owners(), isController)
	}
	return s.takesOver() && len(live.owners()) == 0
}

// needsApply decides on a declared object. Its error is a conflict with another caller.
func (b *bucket) needsApply(live, desired Object) (bool, error) {
	e := b.space.Engine
	if live.IsZero() {
		return true, nil
	}
	equal := UpToDate(live, desired, e.Integration)
	other := live.Annotation(AnnotationCaller)
	switch living := slices.Contains(e.AllCallers, other); {
	case e.Caller == "" || other == e.Caller:
		return !equal || e.SkipCompare, nil
	case e.TakeOver, e.SkipCompare, !living && (!equal || len(e.AllCallers) > 0):
		return true, nil
	case other == "":
		return !equal, nil
	}
	return false, reconcile.Errorf(reconcile.ErrConflict, "[%s/%s] resource '%s/%s' present and managed by another caller: %s",
		b.space.cluster, b.space.shownName(), b.typ, live.Name(), other)
}

// stamped adds the engine's annotations.
func (e *Engine) stamped(o Object) Object {
	annotations := with(nested.Map(o.fields, "metadata", "annotations"), o.Hash(), AnnotationHash)
	annotations[AnnotationIntegration] = e.Integration
	annotations[AnnotationVersion] = e.Version
	annotations[AnnotationUpdate] = e.Now().UTC().Format("2006-01-02T15:04:05Z")
	if e.Caller != "" {
		annotations[AnnotationCaller] = e.Caller
	}
	o.fields = with(o.fields, annotations, "metadata", "annotations")
	return o
}
