package parallel

import "sync"

// Memo remembers the outcome of one computation for each key, failures included. The zero value is ready.
type Memo[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	done  chan struct{}
	value V
	err   error
}

// Get calls compute if the key is new, and otherwise waits for the call that came first.
func (m *Memo[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	e, known := m.entries[key]
	if !known {
		if m.entries == nil {
			m.entries = map[K]*entry[V]{}
		}
		e = &entry[V]{done: make(chan struct{})}
		m.entries[key] = e
	}
	m.mu.Unlock()
	if known {
		<-e.done
	} else {
		defer close(e.done)
		e.value, e.err = compute()
	}
	return e.value, e.err
}
