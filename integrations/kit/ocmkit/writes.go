package ocmkit

import (
	"context"

	"github.com/qontract-go/reconcile/ocm"
)

// Create returns the Do of an action that adds an item.
func Create[T any](items ocm.Collection[T], item T) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := items.Create(ctx, item)
		return err
	}
}

// Update returns the Do of an action that changes an item.
func Update[T any](items ocm.Collection[T], item T) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := items.Update(ctx, item)
		return err
	}
}

// Delete returns the Do of an action that deletes an item.
func Delete[T any](items ocm.Collection[T], id string) func(context.Context) error {
	return func(ctx context.Context) error { return items.Delete(ctx, id) }
}
