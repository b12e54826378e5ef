package appinterface

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/qontract-go/reconcile/appinterface/internal/datafiles"
	"github.com/qontract-go/reconcile/internal/yamltree"
)

// server is the backend of one pinned bundle on a qontract-server.
type server struct {
	client   *http.Client
	opts     ServerOptions
	endpoint *url.URL

	mu    sync.Mutex
	types map[string]map[string]bool // the fields of the types introspected so far
}

func (s *server) list(ctx context.Context, root root, into reflect.Value) error {
	var failure error
	has := func(typeName, field string) bool {
		if failure != nil {
			return false
		}
		var fields map[string]bool
		fields, failure = s.fieldsOf(ctx, typeName)
		return fields[field] || field == "" && len(fields) > 0
	}
	if root.dropped && !has("Query", root.field) {
		return failure
	}
	text := root.text(has)
	if failure != nil {
		return failure
	}
	return s.query(ctx, root, text, nil, into)
}

func (s *server) query(ctx context.Context, root root, text string, variables map[string]string, into reflect.Value) error {
	data, err := s.post(ctx, text, variables)
	if err != nil {
		return err
	}
	var d decoder
	if at := (place{}).key(root.field); !d.value(root.list, data.Get(root.field), at, into) {
		d.fail(at, data, errors.New("is missing"))
	}
	return datafiles.Join(d.faults)
}

func (s *server) fieldsOf(ctx context.Context, typeName string) (map[string]bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if fields, ok := s.types[typeName]; ok {
		return fields, nil
	}
	data, err := s.post(ctx, "query($name: String!) { __type(name: $name) { fields(includeDeprecated: true) { name } } }", map[string]string{"name": typeName})
	if err != nil {
		return nil, err
	}
	fields := map[string]bool{}
	if list := data.Get("__type").Get("fields"); list != nil {
		for i := range list.Items {
			if name := list.Items[i].Get("name"); name != nil && name.Kind == yamltree.String {
				fields[name.Text] = true
			}
		}
	}
	s.types[typeName] = fields
	return fields, nil
}

func (*server) locate(path, field string, err error) error {
	return &datafiles.Fault{File: datafiles.Name(path), Field: field, Err: err}
}

func (s *server) resource(ctx context.Context, path string) (Resource, error) {
	if path == "" { // the server would take it for no argument
		return Resource{}, noResource(path)
	}
	found, err := s.resourcesBy(ctx, map[string]string{"path": path})
	// The server puts a null in the list for an unknown path, and then refuses its own null.
	if refusal, ok := errors.AsType[*queryError](err); ok && strings.Contains(refusal.Error(), "non-nullable field Query.resources_v1") || err == nil && len(found) == 0 {
		return Resource{}, noResource(path)
	}
	if err != nil {
		return Resource{}, err
	}
	return found[0], nil
}

func (s *server) resourcesWithSchema(ctx context.Context, schema string) ([]Resource, error) {
	variables := map[string]string{}
	if schema != "" {
		variables["schema"] = schema
	}
	found, err := s.resourcesBy(ctx, variables)
	slices.SortFunc(found, byPath)
	return found, err
}

func (s *server) resourcesBy(ctx context.Context, variables map[string]string) ([]Resource, error) {
	const text = "query($path: String, $schema: String) { resources_v1(path: $path, schema: $schema) { path content sha256sum schema } }"
	list, err := (&compiler{}).shape(reflect.TypeFor[[]Resource]())
	if err != nil {
		return nil, err
	}
	var found []Resource
	if err := s.query(ctx, root{field: "resources_v1", list: list}, text, variables, reflect.ValueOf(&found).Elem()); err != nil {
		return nil, err
	}
	return found, nil
}
