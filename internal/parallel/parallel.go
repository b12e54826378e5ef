// Package parallel runs a function over a slice with bounded concurrency.
package parallel

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Each calls work for every item, in order of start, on at most limit goroutines, and waits for
// all. One item's trouble stops no other, so work keeps its own results and errors, by index.
// A panic resurfaces in the caller, where it can be recovered.
func Each[T any](limit int, items []T, work func(i int, item T)) {
	if limit <= 1 || len(items) <= 1 {
		for i, item := range items {
			work(i, item)
		}
		return
	}
	var (
		next     atomic.Int64
		panicked atomic.Pointer[string]
		workers  sync.WaitGroup
	)
	for range min(limit, len(items)) {
		workers.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					panicked.CompareAndSwap(nil, new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
				}
			}()
			for i := int(next.Add(1) - 1); i < len(items) && panicked.Load() == nil; i = int(next.Add(1) - 1) {
				work(i, items[i])
			}
		})
	}
	workers.Wait()
	if cause := panicked.Load(); cause != nil {
		panic(*cause)
	}
}

// Map is [Each] for work that is of use only whole. It returns the results in the items' order, or
// the first error, which cancels the rest.
func Map[T, R any](ctx context.Context, limit int, items []T, work func(context.Context, T) (R, error)) ([]R, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	results := make([]R, len(items))
	Each(limit, items, func(i int, item T) {
		if ctx.Err() != nil {
			return
		}
		var err error
		if results[i], err = work(ctx, item); err != nil {
			cancel(err)
		}
	})
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return results, nil
}
