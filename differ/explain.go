package differ

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/google/go-cmp/cmp"
)

// Field is one difference between two values, as text. An empty side means absent or nil.
type Field struct {
	// Path is such as Spec.Taints[0].Key or Labels["tier"], and empty for the value as a whole.
	Path    string `json:"path"`
	Current string `json:"current,omitempty"`
	Desired string `json:"desired,omitempty"`
}

// Explain lists the fields in which two values differ, as go-cmp sees them under the options.
// Values are shown as JSON, so a type that redacts itself there stays redacted.
func Explain[V any](current, desired V, options ...cmp.Option) []Field {
	var r reporter
	cmp.Equal(current, desired, cmp.Options(options), cmp.Reporter(&r))
	return r.fields
}

// Explain is the function [Explain] for this pair. Values of two types differ as a whole.
func (p Pair[K, C, D]) Explain(options ...cmp.Option) []Field {
	return Explain[any](p.Current, p.Desired, options...)
}

type reporter struct {
	path   cmp.Path
	fields []Field
}

func (r *reporter) PushStep(step cmp.PathStep) { r.path = append(r.path, step) }

func (r *reporter) PopStep() { r.path = r.path[:len(r.path)-1] }

func (r *reporter) Report(result cmp.Result) {
	if result.Equal() {
		return
	}
	var path strings.Builder
	for _, step := range r.path {
		switch step := step.(type) {
		case cmp.StructField:
			path.WriteString("." + step.Name())
		case cmp.MapIndex:
			path.WriteString("[" + show(step.Key()) + "]")
		case cmp.SliceIndex:
			current, desired := step.SplitKeys()
			if desired < 0 {
				desired = current
			}
			fmt.Fprintf(&path, "[%d]", desired)
		}
	}
	current, desired := r.path.Last().Values()
	r.fields = append(r.fields, Field{Path: strings.TrimPrefix(path.String(), "."), Current: show(current), Desired: show(desired)})
}

func show(value reflect.Value) string {
	if !value.IsValid() || !value.CanInterface() {
		return ""
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value.Interface()) != nil {
		return fmt.Sprint(value.Interface())
	}
	if text := strings.TrimSuffix(out.String(), "\n"); text != "null" {
		return text
	}
	return ""
}
