package oc

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/qontract-go/reconcile/differ"
	"github.com/qontract-go/reconcile/oc/internal/nested"
)

const redacted = "[redacted]"

// explain lists what applying desired changes in live, which may be the zero Object.
func explain(live, desired Object) []differ.Field {
	e := explainer{kind: desired.Kind(), confidential: desired.confidential || desired.Kind() == "Secret"}
	fields := without(without(declared(desired), "kind"), "metadata", "name")
	previous := without(without(declared(Object{fields: previouslyApplied(live)}), "kind"), "metadata", "name")
	e.walk("", live.fields, previous, fields, position{place: atTop})
	return e.fields
}

type explainer struct {
	kind         string
	confidential bool
	fields       []differ.Field
}

// walk descends to single values. Previous is what was applied last: what it has and desired lacks goes.
func (e *explainer) walk(path string, live, previous, desired any, p position) {
	shape := desired
	if desired == nil {
		if shape = previous; previous == nil || live == nil {
			return
		}
	}
	switch {
	// The live annotations are never shown whole: they hold the last applied body, a Secret's too.
	case p.place != elsewhere, len(nested.Map(shape)) > 0, nested.Map(desired) != nil && len(nested.Map(previous)) > 0:
		keys := tree{}
		maps.Copy(keys, nested.Map(previous))
		maps.Copy(keys, nested.Map(desired))
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			if child, counts := p.child(key); counts {
				e.walk(childPath(path, key), nested.At(live, key), nested.At(previous, key), nested.At(desired, key), child)
			}
		}
	case listAt(shape) != nil:
		e.walkList(path, listAt(live), listAt(previous), listAt(desired), p)
	case desired == nil || !covers(live, desired, p):
		e.fields = append(e.fields, differ.Field{Path: path, Current: e.show(path, live), Desired: e.show(path, desired)})
	}
}

func (e *explainer) walkList(path string, live, previous, desired []any, p position) {
	if covers(live, desired, p) && (previous == nil || reflect.DeepEqual(previous, desired)) {
		return
	}
	for i := range max(len(previous), len(desired)) {
		e.walk(fmt.Sprintf("%s[%d]", path, i), itemAt(live, i), itemAt(previous, i), itemAt(desired, i), position{key: p.key})
	}
}

func itemAt(list []any, i int) any {
	if i >= len(list) {
		return nil
	}
	return list[i]
}

func childPath(path, key string) string {
	switch {
	case key == "" || strings.ContainsAny(key, `./[]" `):
		return fmt.Sprintf("%s[%q]", path, key)
	case path == "":
		return key
	}
	return path + "." + key
}

func (e *explainer) show(path string, value any) string {
	switch {
	case value == nil:
		return ""
	case e.confidential && path != "type" && !strings.HasPrefix(path, "metadata."),
		e.kind == "Route" && (path == "spec" || path == "spec.tls" || path == "spec.tls.key"):
		return redacted
	}
	return differ.Explain(nil, value)[0].Desired
}
