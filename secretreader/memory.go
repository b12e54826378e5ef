package secretreader

import (
	"context"
	"maps"
	"sync"

	"github.com/qontract-go/reconcile"
)

// Memory is a [Backend] and [Writer] for tests. It keeps versions, numbered from 1. The zero value
// is empty and ready.
type Memory struct {
	mu      sync.Mutex
	secrets map[string][]map[string]Value
	faults  map[string]error
	reads   []string
	writes  []string
}

// Seed stores the next version of a secret, without logging a write.
func (m *Memory) Seed(path string, fields map[string]string) {
	values := make(map[string]Value, len(fields))
	for name, text := range fields {
		values[name] = NewValue(text)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.store(path, values)
}

func (m *Memory) store(path string, fields map[string]Value) {
	if m.secrets == nil {
		m.secrets = map[string][]map[string]Value{}
	}
	m.secrets[path] = append(m.secrets[path], fields)
}

// Fail makes reads and writes of path return err, until it is called again with nil.
func (m *Memory) Fail(path string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.faults == nil {
		m.faults = map[string]error{}
	}
	m.faults[path] = err
}

// Reads lists the path of each call of Fetch so far.
func (m *Memory) Reads() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return append([]string(nil), m.reads...)
}

// Writes lists the path of each call of Write so far.
func (m *Memory) Writes() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return append([]string(nil), m.writes...)
}

// Fetch implements [Backend].
func (m *Memory) Fetch(_ context.Context, path string, version int) (Secret, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.reads = append(m.reads, path)
	if err := m.faults[path]; err != nil {
		return Secret{}, err
	}
	versions := m.secrets[path]
	if version == 0 {
		version = len(versions)
	}
	if version < 1 || version > len(versions) {
		return Secret{}, reconcile.ErrNotFound
	}
	return Secret{Fields: maps.Clone(versions[version-1]), Version: version}, nil
}

// Write implements [Writer].
func (m *Memory) Write(_ context.Context, path string, fields map[string]Value) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.writes = append(m.writes, path)
	if err := m.faults[path]; err != nil {
		return err
	}
	if versions := m.secrets[path]; len(versions) == 0 || !maps.Equal(versions[len(versions)-1], fields) {
		m.store(path, maps.Clone(fields))
	}
	return nil
}
