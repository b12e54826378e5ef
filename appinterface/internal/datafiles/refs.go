package datafiles

import (
	"errors"
	"fmt"
	"strings"

	"github.com/qontract-go/reconcile/internal/yamltree"
)

// Ref returns the path that a node refers to, if it is a reference.
func Ref(n *yamltree.Node) (path string, ok bool) {
	if n.Kind != yamltree.Mapping || len(n.Items) != 1 || n.Items[0].Key != "$ref" {
		return "", false
	}
	return n.Items[0].Text, true
}

// CheckRefs lists the references that lead nowhere, or that other keys keep from being references.
func (s *Set) CheckRefs() []*Fault {
	var faults []*Fault
	for _, file := range s.Files {
		faults = s.checkRefs(faults, file, &file.Root, nil)
	}
	return faults
}

func (s *Set) checkRefs(faults []*Fault, file *File, n *yamltree.Node, trail *Trail) []*Fault {
	for i := range n.Items {
		switch item := &n.Items[i]; {
		case len(item.Items) == 0 && item.Key != "$ref":
		case n.Kind == yamltree.List:
			faults = s.checkRefs(faults, file, item, trail.Index(i))
		case item.Key != "$ref":
			faults = s.checkRefs(faults, file, item, trail.Key(item.Key))
		case len(n.Items) > 1:
			other := n.Items[(i+1)%len(n.Items)].Key
			faults = append(faults, file.Fault(item, trail.String(), fmt.Errorf("$ref must stand alone, but %q is beside it; check the indentation", other)))
		case s.Get(item.Text) == nil:
			faults = append(faults, file.Fault(item, trail.String(), s.dangling(item.Text)))
		}
	}
	return faults
}

func (s *Set) dangling(target string) error {
	if strings.Contains(target, "#") {
		return fmt.Errorf("$ref %q has a #pointer, but only whole files can be referred to", target)
	}
	meant := "/" + strings.TrimLeft(strings.ReplaceAll(strings.TrimSpace(target), `\`, "/"), "./")
	for _, meant := range []string{meant, strings.TrimPrefix(meant, "/data")} {
		if s.Get(meant) != nil {
			return fmt.Errorf("$ref %q names no datafile; write %s", target, meant)
		}
	}
	return fmt.Errorf("$ref %q names no datafile", target)
}

// Referrers maps each path to the files of a schema that refer to it at a dotted attribute, once
// each and in path order. Anything but references there is a fault, since it would read as none.
func (s *Set) Referrers(schema, attribute string) (map[string][]*File, []*Fault) {
	r := referrers{byTarget: map[string][]*File{}}
	keys := strings.Split(attribute, ".")
	for _, r.file = range s.WithSchema(schema) {
		r.collect(&r.file.Root, keys, nil)
	}
	return r.byTarget, r.faults
}

type referrers struct {
	file     *File
	byTarget map[string][]*File
	faults   []*Fault
}

func (r *referrers) collect(n *yamltree.Node, keys []string, trail *Trail) {
	if n == nil {
		return
	}
	target, isRef := Ref(n)
	switch {
	case n.Kind == yamltree.Null && trail.index < 0:
	case n.Kind == yamltree.List:
		for i := range n.Items {
			r.collect(&n.Items[i], keys, trail.Index(i))
		}
	case n.Kind == yamltree.Mapping && len(keys) > 0:
		r.collect(n.Get(keys[0]), keys[1:], trail.Key(keys[0]))
	case isRef:
		if files := r.byTarget[target]; len(files) == 0 || files[len(files)-1] != r.file {
			r.byTarget[target] = append(files, r.file)
		}
	case len(keys) > 0:
		r.faults = append(r.faults, r.file.Fault(n, trail.String(), errors.New("must be a mapping, not "+n.Kind.String())))
	default:
		r.faults = append(r.faults, r.file.Fault(n, trail.String(), errors.New("must be a reference, written $ref: /path/of/file.yml")))
	}
}
