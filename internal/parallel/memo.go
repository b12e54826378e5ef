package parallel

import (
	"context"
	"sync"
	"sync/atomic"
)

// Memo computes each key's value once, however many ask at a time. It remembers a failure too,
// unless the caller had given up. The zero value is ready.
type Memo[K comparable, V any] struct {
	// Retry remembers no failure.
	Retry bool

	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	turn  Turn
	known atomic.Bool
	value V
	err   error
}

// Get calls compute, which should heed ctx, if the key's outcome is not known. It waits for a call
// that is under way, until ctx ends.
func (m *Memo[K, V]) Get(ctx context.Context, key K, compute func() (V, error)) (none V, _ error) {
	e := m.entry(key)
	if e.known.Load() {
		return e.value, e.err
	}
	if err := e.turn.Take(ctx); err != nil {
		return none, err
	}
	defer e.turn.Release()
	if !e.known.Load() {
		e.value, e.err = compute()
		e.known.Store(e.err == nil || !m.Retry && ctx.Err() == nil)
	}
	return e.value, e.err
}

func (m *Memo[K, V]) entry(key K) *entry[V] {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[K]*entry[V]{}
	}
	e := m.entries[key]
	if e == nil {
		e = &entry[V]{turn: NewTurn()}
		m.entries[key] = e
	}
	return e
}

// IsEmpty tells whether nothing has been asked since the start or [Memo.Forget].
func (m *Memo[K, V]) IsEmpty() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.entries) == 0
}

// Forget drops all outcomes.
func (m *Memo[K, V]) Forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.entries = nil
}

// Once is a [Memo] of one value.
type Once[V any] struct{ memo Memo[struct{}, V] }

// Get is [Memo.Get].
func (o *Once[V]) Get(ctx context.Context, compute func(context.Context) (V, error)) (V, error) {
	return o.memo.Get(ctx, struct{}{}, func() (V, error) { return compute(ctx) })
}
