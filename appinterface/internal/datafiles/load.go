package datafiles

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"runtime"
	"strings"
	"sync"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/parallel"
	"github.com/qontract-go/reconcile/internal/yamltree"
)

// MaxSize is the largest datafile accepted.
const MaxSize = 2 << 20

// Load parses everything under data/. A file that cannot be read is a fault, and stays in the set
// with no content, so that references to it raise no second one.
//
// Links are opened through confined, and the rest through direct. They are the same tree, but the
// checks that keep a link inside it would double the time spent on opening files.
//
// A file that has the same bytes in similar, a set without faults or nil, is shared with that set.
func Load(ctx context.Context, direct, confined fs.FS, similar *Set) (*Set, []*Fault, error) {
	if info, err := fs.Stat(confined, "data"); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, nil, reconcile.Errorf(reconcile.ErrInvalid, "not a checkout: it has no folder data/")
	} else if err != nil {
		return nil, nil, err
	}
	l := loader{direct: direct, confined: confined, similar: cmp.Or(similar, &Set{})}
	// Each round reads one level of the tree, folders and files side by side.
	for level := []entry{{"data", fs.ModeDir}}; len(level) > 0; level, l.next = l.next, nil {
		parallel.Each(runtime.GOMAXPROCS(0), level, func(_ int, e entry) {
			if ctx.Err() == nil {
				l.visit(e)
			}
		})
	}
	return newSet(l.files), l.faults, ctx.Err()
}

// Loaded is a checkout whose datafiles are parsed and found sound, references included. It is how
// package validate hands them to appinterface.Checkout, which then reads only resources from the tree.
type Loaded struct {
	Confined fs.FS
	Origin   string
	Set      *Set
}

// Open implements [fs.FS].
func (l Loaded) Open(name string) (fs.File, error) { return l.Confined.Open(name) }

type entry struct {
	name string
	mode fs.FileMode
}

type loader struct {
	direct, confined fs.FS
	similar          *Set

	mu     sync.Mutex
	next   []entry
	files  []*File
	faults []*Fault
}

func (l *loader) visit(e entry) {
	var (
		children []fs.DirEntry
		file     *File
		fault    *Fault
		err      error
	)
	isLink := e.mode&fs.ModeSymlink != 0
	// What would be passed over in silence looks like a revoked grant.
	switch extension := path.Ext(e.name); {
	case e.mode.IsDir():
		children, err = fs.ReadDir(l.direct, e.name)
	case strings.HasPrefix(path.Base(e.name), "."):
	case isDatafile(extension):
		if isLink {
			file, fault = l.read(l.confined, e.name)
		} else {
			file, fault = l.read(l.direct, e.name)
		}
	case isDatafile(strings.ToLower(extension)):
		err = fmt.Errorf("a datafile's name ends in lower case: %s", strings.ToLower(extension))
	case isLink:
		if info, unreadable := fs.Stat(l.confined, e.name); unreadable != nil || info.IsDir() {
			err = errors.New("links to folders are not followed")
		}
	}
	if err != nil {
		fault = &Fault{File: e.name, Err: err}
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	for _, child := range children {
		l.next = append(l.next, entry{e.name + "/" + child.Name(), child.Type()})
	}
	if file != nil {
		l.files = append(l.files, file)
	}
	if fault != nil {
		l.faults = append(l.faults, fault)
	}
}

func isDatafile(extension string) bool {
	return extension == ".yml" || extension == ".yaml" || extension == ".json"
}

func (l *loader) read(fsys fs.FS, name string) (*File, *Fault) {
	f := &File{Path: strings.TrimPrefix(name, "data")}
	data, err := ReadFile(fsys, name, MaxSize)
	if err == nil {
		f.sum = sha256.Sum256(data)
		if parsed := l.similar.Get(f.Path); parsed != nil && parsed.sum == f.sum {
			return parsed, nil
		}
		f.Root, err = Parse(f.Path, data)
	}
	if syntax, ok := errors.AsType[*yamltree.Error](err); ok {
		return f, &Fault{File: name, Line: syntax.Line, Err: errors.New(syntax.Message)}
	} else if err != nil {
		return f, &Fault{File: name, Err: err}
	}
	return f, f.identify()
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
