package terraformrepo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/qontract-go/reconcile/internal/parallel"
	"github.com/qontract-go/reconcile/state"
)

const restoreTimeout = 2 * time.Minute

// save writes the records, and removes those that are nil. If one fails it puts back what was
// there before: the executor will not run, so the next run has to find the same changes.
func save(ctx context.Context, store *state.Store, concurrency int, records map[string]*repo, before map[string]json.RawMessage) error {
	names := slices.Sorted(maps.Keys(records))
	failures := make([]error, len(names))
	parallel.Each(concurrency, names, func(i int, name string) {
		if records[name] == nil {
			failures[i] = store.Delete(ctx, name)
		} else {
			failures[i] = store.Set(ctx, name, records[name])
		}
	})
	if errors.Join(failures...) == nil {
		return nil
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), restoreTimeout)
	defer cancel()
	parallel.Each(concurrency, names, func(i int, name string) {
		var err error
		if before[name] == nil {
			err = store.Delete(ctx, name)
		} else {
			err = store.Set(ctx, name, before[name])
		}
		// A write that failed is put back too, in case only its reply was lost.
		if err != nil && failures[i] == nil {
			failures[i] = fmt.Errorf("%q stays recorded as handed over, so run the executor on this output: %w", name, err)
		}
	})
	return errors.Join(failures...)
}
