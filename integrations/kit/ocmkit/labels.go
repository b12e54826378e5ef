package ocmkit

import (
	"errors"
	"maps"
	"slices"

	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations"
)

// Labels reads a declared mapping of labels or selectors, which is at field in the file at path. The
// result is never nil. OCM takes only text, and 1.10 or no cannot be turned back into what was typed,
// so any other value is left out and named in the error.
func Labels(in *integrations.Input, path, field string, declared appinterface.JSON) (map[string]string, error) {
	labels := map[string]string{}
	var values map[string]any
	if declared.Decode(&values) != nil {
		return labels, in.Data.Errorf(path, field, "must be a mapping of names to text")
	}
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if text, ok := values[key].(string); ok {
			labels[key] = text
		} else {
			errs = append(errs, in.Data.Errorf(path, field, "the value of %q is not text; put it in quotes", key))
		}
	}
	return labels, errors.Join(errs...)
}
