package oc

import (
	"context"
	"sync"
)

// memo computes each key's value once, however many ask at a time. Its zero value is ready.
type memo[V any] struct {
	// keepErrors remembers failures too, except those of a caller that gave up.
	keepErrors bool

	mu      sync.Mutex
	entries map[string]*memoEntry[V]
}

type memoEntry[V any] struct {
	turn  chan struct{}
	known bool
	value V
	err   error
}

func (m *memo[V]) get(ctx context.Context, key string, compute func() (V, error)) (value V, err error) {
	m.mu.Lock()
	e := m.entries[key]
	if e == nil {
		if m.entries == nil {
			m.entries = map[string]*memoEntry[V]{}
		}
		e = &memoEntry[V]{turn: make(chan struct{}, 1)}
		m.entries[key] = e
	}
	m.mu.Unlock()

	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return value, ctx.Err()
	}
	if !e.known {
		e.value, e.err = compute()
		e.known = e.err == nil || m.keepErrors && ctx.Err() == nil
	}
	return e.value, e.err
}

func (m *memo[V]) isEmpty() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.entries) == 0
}

func (m *memo[V]) forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.entries = nil
}
