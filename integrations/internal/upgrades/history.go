package upgrades

import (
	"context"

	"github.com/qontract-go/reconcile/integrations/kit/scheduler"
	"github.com/qontract-go/reconcile/state"
)

// Key is where a command keeps the organization's history, and how its heirs name it.
func (r Ref) Key() string { return r.Environment + "/" + r.ID }

// Stored reads the organization's history from a command's store: under its key or, failing that,
// under its name, where it used to be kept. Missing means empty.
func (r Ref) Stored(ctx context.Context, store *state.Store) (scheduler.History, error) {
	history, found, err := state.Get[scheduler.History](ctx, store, r.Key())
	if !found && err == nil && r.Name != "" {
		history, _, err = state.Get[scheduler.History](ctx, store, r.Name)
	}
	return history, err
}

// Inherit adds the stored histories of the sources to an organization's own.
func Inherit(ctx context.Context, store *state.Store, own scheduler.History, sources []Ref) (scheduler.History, error) {
	for _, source := range sources {
		theirs, err := source.Stored(ctx, store)
		if err != nil {
			return scheduler.History{}, err
		}
		own = own.Inherit(source.Key(), theirs)
	}
	return own, nil
}

func (f *Fleet) readHistory(ctx context.Context, store *state.Store) (err error) {
	if f.stored, err = f.Stored(ctx, store); err != nil {
		return err
	}
	f.Own = f.stored.CheckedIn(f.Clusters, f.Now)
	f.History, err = Inherit(ctx, store, f.Own, f.Sources)
	return err
}

// saveHistory checks in on top of what is stored by now, so that two runs never count a day twice.
func (f *Fleet) saveHistory(ctx context.Context, store *state.Store) error {
	return state.Update(ctx, store, f.Key(), func(history *scheduler.History, found bool) error {
		if !found {
			*history = f.stored
		}
		*history = history.CheckedIn(f.Clusters, f.Now)
		return nil
	})
}
