package appinterface

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface/internal/datafiles"
	"github.com/qontract-go/reconcile/internal/yamltree"
)

// decoder fills Go values from datafiles or, when it has no set, from a server's answer, in which
// references, back-references, variants, resources and JSON are resolved already.
type decoder struct {
	set      *datafiles.Set
	resource func(path string) (Resource, error)
	decoded  map[decodedFile]reflect.Value
	backrefs map[*field]map[string][]*datafiles.File
	faults   []*datafiles.Fault
}

// decodedFile keys the work done, so that a file is decoded once however many refer to it.
type decodedFile struct {
	file  *datafiles.File
	shape *shape
}

// place is where a node stands. A server's answer has no file.
type place struct {
	file  *datafiles.File
	trail *datafiles.Trail
}

func (p place) key(key string) place { return place{p.file, p.trail.Key(key)} }

func (p place) index(i int) place { return place{p.file, p.trail.Index(i)} }

func (d *decoder) answered() bool { return d.set == nil }

func (d *decoder) fail(p place, n *yamltree.Node, err error) {
	if p.file == nil {
		d.faults = append(d.faults, &datafiles.Fault{File: "the server's answer", Field: p.trail.String(), Err: err})
		return
	}
	d.faults = append(d.faults, p.file.Fault(n, p.trail.String(), err))
}

func (d *decoder) mistyped(p place, n *yamltree.Node, want string) {
	hint := ""
	if unquoted := yamltree.Resolve(n.Text); n.Kind == yamltree.String && unquoted != yamltree.String && unquoted != yamltree.Null {
		hint = "; quotes make it text"
	}
	d.fail(p, n, fmt.Errorf("must be %s, not %s%s", want, n.Kind, hint))
}

// value decodes a node, which may be nil, and tells whether it was other than null.
func (d *decoder) value(s *shape, n *yamltree.Node, p place, into reflect.Value) bool {
	if n.IsNull() {
		return false
	}
	if s.kind == pointerShape {
		target := reflect.New(into.Type().Elem())
		present := d.value(s.elem, n, p, target.Elem())
		if present {
			into.Set(target)
		}
		return present
	}
	if path, isRef := datafiles.Ref(n); isRef && !d.answered() && (s.kind == jsonShape || s.kind == objectShape && !s.isResource) {
		file := d.set.Get(path)
		if file != nil {
			d.file(s, file, into)
		}
		return file != nil
	}
	switch {
	case s.kind == scalarShape:
		d.scalar(n, p, into)
	case s.kind == jsonShape:
		d.json(n, p, into)
	case s.kind == listShape:
		d.list(s, n, p, into)
	case s.isResource && !d.answered():
		return d.resourceAt(n, p, into)
	case n.Kind != yamltree.Mapping:
		d.mistyped(p, n, "a mapping or a $ref")
	default:
		d.object(s, n, p, into)
	}
	return true
}

func (d *decoder) file(s *shape, file *datafiles.File, into reflect.Value) {
	key := decodedFile{file, s}
	if known, ok := d.decoded[key]; ok {
		into.Set(known)
		return
	}
	d.value(s, &file.Root, place{file: file}, into)
	d.decoded[key] = into
}

func (d *decoder) files(list *shape, files []*datafiles.File, into reflect.Value) {
	items := reflect.MakeSlice(into.Type(), len(files), len(files))
	for i, file := range files {
		d.file(list.elem, file, items.Index(i))
	}
	into.Set(withoutUnmatched(list, items))
}

func (d *decoder) list(s *shape, n *yamltree.Node, p place, into reflect.Value) {
	if n.Kind != yamltree.List {
		d.mistyped(p, n, "a list")
		return
	}
	items := reflect.MakeSlice(into.Type(), len(n.Items), len(n.Items))
	for i := range n.Items {
		item := &n.Items[i]
		_, isRef := datafiles.Ref(item)
		if _, firstIsRef := datafiles.Ref(&n.Items[0]); isRef != firstIsRef && !item.IsNull() && !n.Items[0].IsNull() {
			d.fail(p.index(i), item, errors.New("a list holds references only, or none"))
		} else if !d.value(s.elem, item, p.index(i), items.Index(i)) {
			d.fail(p.index(i), item, errors.New("a list item cannot be empty or lead nowhere"))
		}
	}
	into.Set(withoutUnmatched(s, items))
}

// withoutUnmatched drops the items that select nothing, since they have variants only and none fits.
func withoutUnmatched(list *shape, items reflect.Value) reflect.Value {
	object := list.object()
	if object == nil || len(object.fields) == 0 || slices.ContainsFunc(object.fields, func(f *field) bool { return f.on == "" }) {
		return items
	}
	kept := reflect.MakeSlice(items.Type(), 0, items.Len())
	for _, item := range items.Seq2() {
		if value := reflect.Indirect(item); value.IsValid() && !value.IsZero() {
			kept = reflect.Append(kept, item)
		}
	}
	return kept
}

func (d *decoder) object(s *shape, n *yamltree.Node, p place, into reflect.Value) {
	for _, f := range s.fields {
		target := into.FieldByIndex(f.index)
		switch {
		case f.on != "":
			if d.selects(f, n, p) {
				target.Set(reflect.New(target.Type().Elem()))
				d.object(f.shape, n, p, target.Elem())
			}
		case f.from != "" && !d.answered():
			d.files(f.shape, d.referrers(f, p), target)
		default:
			value := d.lookUp(f.name, f.alias, n, p)
			if !d.value(f.shape, value, p.key(f.name), target) && f.required {
				d.missing(p.key(f.name), n, value)
			}
		}
	}
}

func (d *decoder) missing(p place, parent, value *yamltree.Node) {
	switch {
	case value == nil:
		d.fail(p, parent, errors.New("is required, but missing"))
	case value.IsNull():
		d.fail(p, value, errors.New("is required, but empty"))
	default:
		d.fail(p, value, errors.New("is required, but names no file"))
	}
}

func (d *decoder) lookUp(name, alias string, n *yamltree.Node, p place) *yamltree.Node {
	switch {
	case d.answered():
		return n.Get(alias)
	case name == "schema":
		return n.Get("$schema")
	case name == "path" && p.trail == nil:
		return &yamltree.Node{Kind: yamltree.String, Text: p.file.Path}
	}
	return n.Get(name)
}

func (d *decoder) selects(variant *field, n *yamltree.Node, p place) bool {
	value := d.lookUp(variant.whenField, "__typename", n, p)
	if d.answered() {
		return value != nil && value.Text == variant.on
	}
	return value != nil && slices.Contains(variant.whenValues, value.Text)
}

func (d *decoder) referrers(f *field, p place) []*datafiles.File {
	if p.trail != nil {
		return nil // only a whole file can be referred to
	}
	byTarget, ok := d.backrefs[f]
	if !ok {
		var faults []*datafiles.Fault
		byTarget, faults = d.set.Referrers(f.from, f.via)
		d.backrefs[f], d.faults = byTarget, append(d.faults, faults...)
	}
	return byTarget[p.file.Path]
}

func (d *decoder) resourceAt(n *yamltree.Node, p place, into reflect.Value) bool {
	if n.Kind != yamltree.String {
		d.mistyped(p, n, "the path of a resource")
		return true
	}
	resource, err := d.resource(n.Text)
	if errors.Is(err, reconcile.ErrNotFound) {
		return false
	}
	if err != nil {
		d.fail(p, n, err)
	}
	into.Set(reflect.ValueOf(resource))
	return true
}

func (d *decoder) json(n *yamltree.Node, p place, into reflect.Value) {
	if d.answered() && n.Kind == yamltree.String {
		into.SetString(n.Text)
		return
	}
	text, err := appendJSON(nil, n)
	if err != nil {
		d.fail(p, n, err)
	}
	into.SetString(string(text))
}

func (d *decoder) scalar(n *yamltree.Node, p place, into reflect.Value) {
	isNumber := n.Kind == yamltree.Int || n.Kind == yamltree.Float
	switch into.Kind() {
	case reflect.String:
		if n.Kind == yamltree.List || n.Kind == yamltree.Mapping {
			d.mistyped(p, n, "text")
		}
		into.SetString(n.Text)
	case reflect.Bool:
		if n.Kind != yamltree.Bool && (!n.Plain || !slices.Contains([]string{"y", "Y", "n", "N"}, n.Text)) {
			d.mistyped(p, n, "true or false")
			return
		}
		into.SetBool(n.Bool())
	case reflect.Float64:
		if !isNumber || math.IsNaN(n.Float()) || math.IsInf(n.Float(), 0) {
			d.mistyped(p, n, "a finite number")
			return
		}
		into.SetFloat(n.Float())
	default:
		const largestExact = 1 << 53 // in a server's numbers
		if !isNumber || n.Float() != math.Trunc(n.Float()) {
			d.mistyped(p, n, "an integer")
		} else if math.Abs(n.Float()) >= largestExact || into.OverflowInt(int64(n.Float())) {
			d.fail(p, n, errors.New("is out of range"))
		} else {
			into.SetInt(int64(n.Float()))
		}
	}
}
