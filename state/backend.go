package state

import (
	"context"

	"github.com/qontract-go/reconcile"
)

// Object is what a [Backend] holds under a key.
type Object struct {
	Body     []byte
	Metadata map[string]string
	// Version is set by [Backend.Get]. It is never empty, and changes whenever the body does.
	Version string
}

// Condition is what must hold for [Backend.Put] to write. The zero value always holds.
type Condition struct {
	// Absent asks that the key not exist.
	Absent bool
	// Version, if set, must be that of the stored object.
	Version string
}

// Check is for backends. It returns the error of [Backend.Put] if the condition does not hold for
// the stored version, which is empty if the key is absent.
func (c Condition) Check(stored string) error {
	switch {
	case c.Absent && stored != "":
		return reconcile.Errorf(reconcile.ErrConflict, "the key exists already")
	case c.Version != "" && c.Version != stored:
		return reconcile.Errorf(reconcile.ErrConflict, "the value has changed since it was read")
	}
	return nil
}

// Backend holds the state of all integrations, under keys of the form "<integration>/<key>". It is
// safe for concurrent use. The package statetest checks an implementation.
type Backend interface {
	// Get fails with [reconcile.ErrNotFound] only if the key is known to be absent.
	Get(ctx context.Context, key string) (Object, error)
	// Put replaces the body and the metadata at once. It fails with [reconcile.ErrConflict] if the
	// condition does not hold.
	Put(ctx context.Context, key string, object Object, condition Condition) error
	// Delete succeeds if the key is absent already.
	Delete(ctx context.Context, key string) error
	// List returns every key that starts with prefix, in any order.
	List(ctx context.Context, prefix string) ([]string, error)
}
