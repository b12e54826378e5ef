package openshiftnamespacelabels

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/differ"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/kit/nskit"
	"github.com/qontract-go/reconcile/internal/pyrepr"
	"github.com/qontract-go/reconcile/oc"
	"github.com/qontract-go/reconcile/state"
)

// labeller plans one namespace.
type labeller struct {
	namespace
	run    *integrations.Run
	store  *state.Store
	client *oc.Client
	// live is nil if the namespace does not exist.
	live    map[string]string
	managed []string
}

func (l labeller) declared() (map[string]string, error) {
	labels, err := nskit.Labels(l.Labels)
	if err != nil {
		return nil, l.run.Errorf(l.Path, "labels", "%w", err)
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if strings.HasPrefix(key, "kubernetes.io/") || strings.HasPrefix(key, "k8s.io/") {
			return nil, l.run.Errorf(l.Path, "labels", "%q has a prefix that Kubernetes reserves", key)
		}
	}
	return labels, nil
}

func (l labeller) plan(ctx context.Context) (units [][]reconcile.Action, err error) {
	desired, err := l.declared()
	if err != nil {
		return nil, err
	}
	if l.live == nil {
		l.run.Logger.WarnContext(ctx, fmt.Sprintf("[%s] namespace does not exist (yet).", l.Key()))
		return nil, nil
	}
	claimed, set := map[string]string{}, map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(desired)) {
		current, present := l.live[key]
		if !slices.Contains(l.managed, key) {
			if claimed[key] = desired[key]; present {
				return nil, l.conflict(key, desired[key], current)
			}
		}
		if !present || current != desired[key] {
			set[key] = desired[key]
		}
	}

	var forgotten []string
	var removals [][]reconcile.Action
	for _, key := range slices.Compact(slices.Sorted(slices.Values(l.managed))) {
		_, wanted := desired[key]
		switch _, present := l.live[key]; {
		case present:
			l.run.Plan.AddOwned(l.Cluster.Name, 1)
			if !wanted { // it stays recorded until it is seen to be gone
				removal := l.patch("remove_label", l.Name+"/"+key, map[string]any{key: nil})
				removal.Kind = reconcile.Removal
				removals = append(removals, []reconcile.Action{removal})
			}
		case !wanted:
			forgotten = append(forgotten, key)
		}
	}

	// The record comes first: after a crash in between, an unrecorded label would be a conflict.
	var unit []reconcile.Action
	if len(claimed)+len(forgotten) > 0 {
		unit = append(unit, l.record(claimed, forgotten))
	}
	if len(set) > 0 {
		unit = append(unit, l.patch("set_labels", l.Name, set))
	}
	if len(unit) > 0 {
		units = append(units, unit)
	}
	return append(units, removals...), nil
}

func (l labeller) conflict(key, desired, current string) error {
	return reconcile.Errorf(reconcile.ErrConflict, "%s", l.run.Errorf(l.Path, "labels",
		"Label conflict: desired %s=%s vs current %[1]s=%[3]s, which somebody else set", key, desired, current))
}

func (l labeller) action(verb, subject string) reconcile.Action {
	return reconcile.Action{Verb: verb, Target: l.Cluster.Name, Scope: l.Name, Subject: subject, Independent: true}
}

func (l labeller) record(claimed map[string]string, forgotten []string) reconcile.Action {
	action := l.action("record_labels", l.Name)
	action.Kind = reconcile.Bookkeeping
	action.Do = func(ctx context.Context) error {
		live, err := l.client.Get(ctx, "Namespace", "", l.Name)
		if err != nil {
			return err
		}
		labels := live.Labels()
		for key, desired := range claimed {
			if current, taken := labels[key]; taken && current != desired { // since it was planned
				return l.conflict(key, desired, current)
			}
		}
		return state.Update(ctx, l.store, l.stateKey(), func(managed *[]string, _ bool) error {
			keys := slices.AppendSeq(append([]string{}, *managed...), maps.Keys(claimed))
			keys = slices.DeleteFunc(keys, func(key string) bool {
				_, present := labels[key]
				return !present && slices.Contains(forgotten, key)
			})
			slices.Sort(keys)
			*managed = slices.Compact(keys)
			return nil
		})
	}
	return action
}

// patch sets labels, and removes those that are nil.
func (l labeller) patch(verb, subject string, labels map[string]any) reconcile.Action {
	action := l.action(verb, subject)
	var changes pyrepr.Dict
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		changes = append(changes, [2]any{key, labels[key]})
		field := differ.Field{Path: key}
		if current, present := l.live[key]; present {
			field.Current = strconv.Quote(current)
		}
		if desired, wanted := labels[key].(string); wanted {
			field.Desired = strconv.Quote(desired)
		}
		action.Diff = append(action.Diff, field)
	}
	action.Log = fmt.Sprintf("Updating labels on %s: %s", l.Key(), pyrepr.Value(changes))
	action.Do = func(ctx context.Context) error {
		_, err := l.client.Patch(ctx, "Namespace", "", l.Name, map[string]any{"metadata": map[string]any{"labels": labels}})
		return err
	}
	return action
}
