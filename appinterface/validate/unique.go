package validate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface/internal/datafiles"
	"github.com/qontract-go/reconcile/internal/yamltree"
)

const graphQLTypes = "graphql-schemas/schema.yml"

// checkUnique finds the values that repeat across files although the GraphQL types in a folder
// forbid it. Without those types there is nothing to check.
func checkUnique(folder string, set *datafiles.Set) ([]*datafiles.Fault, error) {
	text, err := datafiles.ReadFile(os.DirFS(folder), graphQLTypes, datafiles.MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var types yamltree.Node
	if err == nil {
		types, err = datafiles.Parse(graphQLTypes, text)
	}
	if err != nil {
		return nil, reconcile.Errorf(reconcile.ErrInvalid, "%s: %w", graphQLTypes, err)
	}

	fields := map[string][]yamltree.Node{} // by type
	for _, conf := range cmp.Or(types.Get("confs"), &types).Items {
		if list := conf.Get("fields"); list != nil {
			fields[textOf(&conf, "name")] = list.Items
		}
	}
	var faults []*datafiles.Fault
	for _, root := range fields["Query"] {
		for _, field := range fields[textOf(&root, "type")] {
			if unique := field.Get("isUnique"); unique != nil && unique.Kind == yamltree.Bool && unique.Bool() && textOf(&root, "datafileSchema") != "" {
				faults = append(faults, repeats(set.WithSchema(textOf(&root, "datafileSchema")), textOf(&field, "name"))...)
			}
		}
	}
	return faults, nil
}

func repeats(files []*datafiles.File, field string) (faults []*datafiles.Fault) {
	first := map[string]*datafiles.File{}
	for _, file := range files {
		switch value := textOf(&file.Root, field); {
		case value == "" || file.Root.Get(field).IsNull():
		case first[value] != nil:
			faults = append(faults, file.Fault(file.Root.Get(field), field, fmt.Errorf("must be unique, but %s has %q too", datafiles.Name(first[value].Path), value)))
		default:
			first[value] = file
		}
	}
	return faults
}

func textOf(n *yamltree.Node, key string) string { return cmp.Or(n.Get(key), &yamltree.Node{}).Text }
