// Package queryspy lets the contract suite see the queries that an integration makes, without a
// hook in the public API.
package queryspy

import (
	"context"
	"reflect"
)

// Query is one appinterface query.
type Query struct {
	Field, Schema string
	Type          reflect.Type
	// Text is empty for a root field that today's schema has dropped.
	Text string
}

type key struct{}

// With returns a context under which watch sees every query. It may be called concurrently.
func With(ctx context.Context, watch func(Query)) context.Context {
	return context.WithValue(ctx, key{}, watch)
}

// From returns the context's watcher, or nil.
func From(ctx context.Context) func(Query) {
	watch, _ := ctx.Value(key{}).(func(Query))
	return watch
}
