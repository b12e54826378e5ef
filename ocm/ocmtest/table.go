package ocmtest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// object is a JSON object. Keys that start with hidden can be searched, and are never sent.
type object = map[string]any

const hidden = "_"

// table holds the items of one collection, oldest first.
type table struct {
	items []object
	byID  map[string]object
}

// table returns the collection at an unescaped path. The lock must be held.
func (s *Server) table(path string) *table {
	if s.tables[path] == nil {
		s.tables[path] = &table{byID: map[string]object{}}
	}
	return s.tables[path]
}

// put stores an item in place of any with its id, and gives it an id if it has none.
func (s *Server) put(path string, item object) {
	if text(item, "id") == "" {
		item["id"] = s.newID()
	}
	t, id := s.table(path), text(item, "id")
	if t.byID[id] == nil {
		t.items = append(t.items, item)
	} else {
		t.items[t.index(id)] = item
	}
	t.byID[id] = item
}

func (s *Server) newID() string {
	s.serial++
	return fmt.Sprintf("id%06d", s.serial)
}

func (t *table) get(id string) object { return t.byID[id] }

func (t *table) index(id string) int {
	return slices.IndexFunc(t.items, func(item object) bool { return item["id"] == id })
}

func (t *table) remove(id string) {
	if i := t.index(id); i >= 0 {
		t.items = slices.Delete(t.items, i, i+1)
		delete(t.byID, id)
	}
}

// field follows a dotted key, and returns nil where it leads nowhere.
func field(item object, key string) any {
	first, rest, nested := strings.Cut(key, ".")
	value, ok := item[first]
	if !ok {
		value = item[hidden+first]
	}
	if !nested {
		return value
	}
	inner, _ := value.(object)
	return field(inner, rest)
}

// text is a field as a search compares it.
func text(item object, key string) string {
	switch value := field(item, key).(type) {
	case nil:
		return ""
	case string:
		return value
	default:
		return fmt.Sprint(value)
	}
}

// visible returns a shallow copy without the hidden keys.
func visible(item object) object {
	shown := make(object, len(item))
	for key, value := range item {
		if !strings.HasPrefix(key, hidden) {
			shown[key] = value
		}
	}
	return shown
}

// convert passes a value through JSON, between an object and a type of package ocm.
func convert[T any](value any) T {
	var result T
	return *must(&result, json.Unmarshal(must(json.Marshal(value)), &result))
}

// Collection is the fake's side of an [ocm.Collection]: it seeds and inspects without a request.
type Collection[T any] struct {
	server *Server
	path   string
}

// Put stores items, each in place of any with its id. An item without an id is given one.
func (c Collection[T]) Put(items ...T) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	for _, item := range items {
		c.server.put(c.path, convert[object](item))
	}
}

// List returns the items, oldest first.
func (c Collection[T]) List() []T {
	return locked(c.server, func() []T {
		var items []T
		for _, item := range c.server.table(c.path).items {
			items = append(items, convert[T](item))
		}
		return items
	})
}

// Delete removes an item, if it is there.
func (c Collection[T]) Delete(id string) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.server.table(c.path).remove(id)
}
