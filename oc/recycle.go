package oc

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/pyrepr"
	"github.com/qontract-go/reconcile/oc/internal/nested"
)

// reference is a pod's use of a Secret or a ConfigMap, or of one key of it.
type reference struct {
	kind, name, key string
	optional        bool
}

// references lists the uses in a pod's spec.
func references(spec tree) (found []reference) {
	add := func(kind string, source any, nameField string) {
		if name := nested.Text(source, nameField); name != "" {
			found = append(found, reference{kind, name, nested.Text(source, "key"), nested.At(source, "optional") == true})
		}
	}
	for _, volume := range listAt(spec, "volumes") {
		add("Secret", nested.At(volume, "secret"), "secretName")
		add("ConfigMap", nested.At(volume, "configMap"), "name")
		for _, source := range listAt(volume, "projected", "sources") {
			add("Secret", nested.At(source, "secret"), "name")
			add("ConfigMap", nested.At(source, "configMap"), "name")
		}
	}
	for _, container := range slices.Concat(listAt(spec, "initContainers"), listAt(spec, "containers")) {
		for _, source := range listAt(container, "envFrom") {
			add("Secret", nested.At(source, "secretRef"), "name")
			add("ConfigMap", nested.At(source, "configMapRef"), "name")
		}
		for _, variable := range listAt(container, "env") {
			add("Secret", nested.At(variable, "valueFrom", "secretKeyRef"), "name")
			add("ConfigMap", nested.At(variable, "valueFrom", "configMapKeyRef"), "name")
		}
	}
	return found
}

// restarts has an action for each workload whose pods use the changed object.
func (c *change) restarts(ctx context.Context) ([]reconcile.Action, error) {
	s, o := c.space, c.item.Outline
	if s.NoRecycle || o.Annotation(AnnotationRecycle) != "true" || o.Type() != "Secret" && o.Type() != "ConfigMap" {
		return nil, nil
	}
	workloads, err := s.consumers(ctx, o)
	if err != nil {
		return nil, err
	}
	var actions []reconcile.Action
	for _, key := range slices.Sorted(maps.Keys(workloads)) {
		kind, typ, name := workloads[key].Kind(), workloads[key].Type(), workloads[key].Name()
		action := s.action("recycle_"+strings.ToLower(kind), kind, name, s.Stage)
		action.Subject += " for " + o.String()
		action.Log = pyrepr.List(action.Verb, s.cluster, s.Name, name)
		served := 0 // the writes that a restart has followed
		action.Do = func(ctx context.Context) error {
			c.mu.Lock()
			defer c.mu.Unlock()
			if served == c.writes {
				return nil
			}
			// To the nanosecond: a second restart within a second must still be a change.
			patch := with(nil, s.Now().UTC().Format(time.RFC3339Nano), "spec", "template", "metadata", "annotations", restartedAt)
			if _, err := s.client.Patch(ctx, typ, s.Name, name, patch); ignoreNotFound(err) != nil {
				return err
			}
			served = c.writes
			return nil
		}
		actions = append(actions, action)
	}
	return actions, nil
}

func (s *space) consumers(ctx context.Context, used Object) (workloads map[string]Object, err error) {
	if s.roots == nil {
		if s.pods, err = s.client.List(ctx, "Pod", ListOptions{Namespace: s.Name}); err != nil {
			return nil, err
		}
		s.roots = map[string]Object{}
	}
	workloads = map[string]Object{}
	for _, pod := range s.pods {
		controller := slices.IndexFunc(pod.owners(), isController)
		uses := func(r reference) bool { return r.kind == used.Kind() && r.name == used.Name() }
		if controller < 0 || !slices.ContainsFunc(references(nested.Map(pod.fields, "spec")), uses) {
			continue
		}
		parent := nested.Text(pod.owners()[controller], "kind") + "/" + nested.Text(pod.owners()[controller], "name")
		root, known := s.roots[parent]
		if !known {
			if root, err = s.client.RootOwner(ctx, pod, OwnerOptions{AllowNotFound: true}); err != nil {
				return nil, err
			}
			s.roots[parent] = root
		}
		if isWorkload(root.Kind()) {
			workloads[root.String()] = root
		}
	}
	return workloads, nil
}
