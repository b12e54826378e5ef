package state

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/qontract-go/reconcile"
)

// Op is a method of a [Backend], for the log and the faults of [Memory].
type Op string

// The methods of a [Backend].
const (
	OpGet    Op = "get"
	OpPut    Op = "put"
	OpDelete Op = "delete"
	OpList   Op = "list"
)

// Call is an entry in the log of [Memory].
type Call struct {
	Op Op
	// Key is "<integration>/<key>", or the prefix of a listing.
	Key string
}

// Memory is a [Backend] for tests. The zero value is empty and ready. Its keys are
// "<integration>/<key>".
type Memory struct {
	mu       sync.Mutex
	objects  map[string]Object
	versions int
	faults   map[Call]error
	calls    []Call
}

// Seed stores text, which need not be JSON, without logging a call.
func (m *Memory) Seed(key, text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.store(key, Object{Body: []byte(text)})
}

// Contents returns the text under every key, without logging a call.
func (m *Memory) Contents() map[string]string {
	m.mu.Lock()
	defer m.mu.Unlock()
	contents := make(map[string]string, len(m.objects))
	for key, object := range m.objects {
		contents[key] = string(object.Body)
	}
	return contents
}

// Fail makes op on key return err, until it is called again with nil. An empty op or key stands for all.
func (m *Memory) Fail(op Op, key string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.faults == nil {
		m.faults = map[Call]error{}
	}
	m.faults[Call{op, key}] = err
}

// Calls lists the calls so far, failed ones included.
func (m *Memory) Calls() []Call {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.calls)
}

// Writes lists the calls of Put and Delete so far, failed ones included.
func (m *Memory) Writes() []Call {
	var writes []Call
	for _, call := range m.Calls() {
		if call.Op == OpPut || call.Op == OpDelete {
			writes = append(writes, call)
		}
	}
	return writes
}

// Get implements [Backend].
func (m *Memory) Get(ctx context.Context, key string) (Object, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.admit(ctx, OpGet, key); err != nil {
		return Object{}, err
	}
	object, ok := m.objects[key]
	if !ok {
		return Object{}, reconcile.ErrNotFound
	}
	return object.clone(), nil
}

// Put implements [Backend].
func (m *Memory) Put(ctx context.Context, key string, object Object, condition Condition) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.admit(ctx, OpPut, key); err != nil {
		return err
	}
	if err := condition.Check(m.objects[key].Version); err != nil {
		return err
	}
	m.store(key, object.clone())
	return nil
}

// Delete implements [Backend].
func (m *Memory) Delete(ctx context.Context, key string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.admit(ctx, OpDelete, key); err != nil {
		return err
	}
	delete(m.objects, key)
	return nil
}

// List implements [Backend].
func (m *Memory) List(ctx context.Context, prefix string) ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.admit(ctx, OpList, prefix); err != nil {
		return nil, err
	}
	var keys []string
	for key := range m.objects {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func (m *Memory) admit(ctx context.Context, op Op, key string) error {
	m.calls = append(m.calls, Call{op, key})
	for _, fault := range []Call{{op, key}, {op, ""}, {"", key}, {}} {
		if err := m.faults[fault]; err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (m *Memory) store(key string, object Object) {
	if m.objects == nil {
		m.objects = map[string]Object{}
	}
	m.versions++
	object.Version = strconv.Itoa(m.versions)
	m.objects[key] = object
}

func (o Object) clone() Object {
	return Object{Body: bytes.Clone(o.Body), Metadata: maps.Clone(o.Metadata), Version: o.Version}
}
