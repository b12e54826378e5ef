package appinterface

import (
	"cmp"
	"context"

	"github.com/qontract-go/reconcile"
)

const maxResourceSize = 16 << 20

// Resource is a file under resources/, of up to 16 MiB. As a field's type it stands for
// Resource_v1: the data holds the path, and a path that names no file gives null.
type Resource struct {
	// Path is relative to resources/, with a leading slash.
	Path      string `gql:"path,required"`
	Content   string `gql:"content,required"`
	SHA256Sum string `gql:"sha256sum,required"`
	// Schema is the $schema of a YAML resource that has one.
	Schema string `gql:"schema"`
}

// Resource returns the resource at path, or [reconcile.ErrNotFound].
func (s *Snapshot) Resource(ctx context.Context, path string) (Resource, error) {
	known, ok := s.resources.Load(path)
	if !ok {
		resource, err := s.backend.resource(ctx, path)
		if err != nil {
			return Resource{}, err
		}
		known, _ = s.resources.LoadOrStore(path, resource)
	}
	return known.(Resource), nil
}

// Resources lists the resources that have this $schema, or all for "", by path.
func (s *Snapshot) Resources(ctx context.Context, schema string) ([]Resource, error) {
	return s.backend.resourcesWithSchema(ctx, schema)
}

func noResource(path string) error {
	return reconcile.Errorf(reconcile.ErrNotFound, "there is no resource %q", path)
}

func byPath(a, b Resource) int { return cmp.Compare(a.Path, b.Path) }
