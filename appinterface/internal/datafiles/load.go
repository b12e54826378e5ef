package datafiles

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/parallel"
	"github.com/qontract-go/reconcile/internal/yamltree"
)

// MaxSize is the largest datafile accepted.
const MaxSize = 2 << 20

// Load parses everything under data/. A file that cannot be read is a fault, and stays in the set
// with no content, so that references to it raise no second one.
func Load(ctx context.Context, fsys fs.FS) (*Set, []*Fault, error) {
	files, faults, err := list(fsys)
	if err != nil {
		return nil, nil, err
	}
	broken := make([]*Fault, len(files))
	parallel.Each(runtime.GOMAXPROCS(0), files, func(i int, file *File) {
		if ctx.Err() == nil {
			broken[i] = file.load(fsys)
		}
	})
	faults = append(faults, slices.DeleteFunc(broken, func(f *Fault) bool { return f == nil })...)
	return newSet(files), faults, ctx.Err()
}

func list(fsys fs.FS) (files []*File, faults []*Fault, err error) {
	if info, err := fs.Stat(fsys, "data"); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, nil, reconcile.Errorf(reconcile.ErrInvalid, "not a checkout: it has no folder data/")
	}
	err = fs.WalkDir(fsys, "data", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			return err
		}
		// What would be passed over in silence looks like a revoked grant.
		switch extension := path.Ext(name); {
		case isDatafile(extension):
			files = append(files, &File{Path: strings.TrimPrefix(name, "data")})
		case isDatafile(strings.ToLower(extension)):
			faults = append(faults, &Fault{File: name, Err: fmt.Errorf("a datafile's name ends in lower case: %s", strings.ToLower(extension))})
		case entry.Type()&fs.ModeSymlink != 0:
			if info, err := fs.Stat(fsys, name); err != nil || info.IsDir() {
				faults = append(faults, &Fault{File: name, Err: errors.New("links to folders are not followed")})
			}
		}
		return nil
	})
	return files, faults, err
}

func isDatafile(extension string) bool {
	return extension == ".yml" || extension == ".yaml" || extension == ".json"
}

func (f *File) load(fsys fs.FS) *Fault {
	data, err := ReadFile(fsys, Name(f.Path), MaxSize)
	if err == nil {
		f.Root, err = Parse(f.Path, data)
	}
	if syntax, ok := errors.AsType[*yamltree.Error](err); ok {
		return &Fault{File: Name(f.Path), Line: syntax.Line, Err: errors.New(syntax.Message)}
	} else if err != nil {
		return &Fault{File: Name(f.Path), Err: err}
	}
	return f.identify()
}

// Parse reads the one document of a YAML file, or of a JSON file if its name says so.
func Parse(name string, data []byte) (yamltree.Node, error) {
	if path.Ext(name) == ".json" {
		return yamltree.ParseJSON(data, yamltree.MaxDepth)
	}
	documents, err := yamltree.ParseYAML(data)
	switch {
	case err != nil || len(documents) == 0:
		return yamltree.Node{}, err
	case len(documents) > 1:
		return yamltree.Node{}, &yamltree.Error{Line: int(documents[1].Line), Message: "a second document; give it a file of its own"}
	}
	return documents[0], nil
}

// ReadFile reads a regular file of up to limit bytes. Its error does not name the file.
func ReadFile(fsys fs.FS, name string, limit int64) (data []byte, err error) {
	defer func() {
		if named, ok := errors.AsType[*fs.PathError](err); ok {
			err = named.Err
		}
	}()
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > limit:
		return nil, fmt.Errorf("over the limit of %d MiB", limit>>20)
	}
	data = make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

// FromBundle takes the files of a bundle's "data" mapping.
func FromBundle(data *yamltree.Node) (*Set, []*Fault) {
	var faults []*Fault
	files := make([]*File, len(data.Items))
	for i, root := range data.Items {
		files[i] = &File{Path: root.Key, Root: root, noLines: true}
		if fault := files[i].identify(); fault != nil {
			faults = append(faults, fault)
		}
	}
	return newSet(files), faults
}
