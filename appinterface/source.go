package appinterface

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	"github.com/qontract-go/reconcile/appinterface/internal/datafiles"
)

// Source is a place that holds app-interface data.
type Source interface {
	// Open pins the data as it is now, for one run.
	Open(ctx context.Context) (*Snapshot, error)
}

// Snapshot is the data of one run. It is safe for concurrent use.
type Snapshot struct {
	origin    string
	backend   backend
	resources sync.Map // by path, so that many references share one read
}

// backend is what a checkout, a bundle and a server do differently.
type backend interface {
	list(ctx context.Context, root root, into reflect.Value) error
	locate(path, field string, err error) error
	resourceStore
}

// Open returns the snapshot itself, so that it can serve as a [Source] that is pinned already.
func (s *Snapshot) Open(context.Context) (*Snapshot, error) { return s, nil }

// String says where the data is from: a folder, a file, or the URL that queries go to.
func (s *Snapshot) String() string { return s.origin }

// Errorf blames a value of the datafile at path. The field is such as "access[0].group", and may
// lead through references. The error is [reconcile.ErrInvalid], and starts with the file, the line
// if the source has lines, and the field.
func (s *Snapshot) Errorf(path, field, format string, args ...any) error {
	return s.backend.locate(path, field, fmt.Errorf(format, args...))
}

// files is the backend of a checkout or a bundle.
type files struct {
	set *datafiles.Set
	resourceStore
	snapshot *Snapshot
}

// datafiles returns nil for a server's snapshot, and for none.
func (s *Snapshot) datafiles() *datafiles.Set {
	if s != nil {
		if f, ok := s.backend.(*files); ok {
			return f.set
		}
	}
	return nil
}

type resourceStore interface {
	resource(ctx context.Context, path string) (Resource, error)
	resourcesWithSchema(ctx context.Context, schema string) ([]Resource, error)
}

func openFiles(origin string, set *datafiles.Set, faults []*datafiles.Fault, resources resourceStore, opts Options) (*Snapshot, error) {
	if !opts.DanglingRefsAreNull {
		faults = append(faults, set.CheckRefs()...)
	}
	if len(faults) > 0 {
		return nil, datafiles.Join(faults)
	}
	return newFileSnapshot(origin, set, resources), nil
}

func newFileSnapshot(origin string, set *datafiles.Set, resources resourceStore) *Snapshot {
	snapshot := &Snapshot{origin: origin}
	snapshot.backend = &files{set: set, resourceStore: resources, snapshot: snapshot}
	return snapshot
}

func (f *files) list(ctx context.Context, root root, into reflect.Value) error {
	d := &decoder{
		set:      f.set,
		resource: func(path string) (Resource, error) { return f.snapshot.Resource(ctx, path) },
		decoded:  map[decodedFile]reflect.Value{},
		backrefs: map[*field]map[string][]*datafiles.File{},
	}
	d.files(root.list, f.set.WithSchema(root.schema), into)
	return datafiles.Join(d.faults)
}

func (f *files) locate(path, field string, err error) error { return f.set.Locate(path, field, err) }

// sourceFunc is a Source that needs no type of its own.
type sourceFunc func(ctx context.Context) (*Snapshot, error)

func (f sourceFunc) Open(ctx context.Context) (*Snapshot, error) { return f(ctx) }
