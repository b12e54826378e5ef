package appinterface

import "strings"

// hasFunc tells whether a server has a dropped field of a type or, for no field, the type itself.
type hasFunc func(typeName, field string) bool

func (r root) text(has hasFunc) string {
	var out strings.Builder
	out.WriteString("{ " + r.field)
	r.list.object().writeSelection(&out, has)
	out.WriteString(" }")
	return out.String()
}

func (s *shape) writeSelection(out *strings.Builder, has hasFunc) {
	out.WriteString(" {")
	needsTypeName, empty := false, true
	for _, f := range s.fields {
		switch {
		case f.dropped && !has(f.droppedFrom, f.name):
			continue
		case f.on != "":
			out.WriteString(" ... on " + f.on)
			needsTypeName = true
		case f.alias != f.name:
			out.WriteString(" " + f.alias + ": " + f.name)
		default:
			out.WriteString(" " + f.name)
		}
		if object := f.shape.object(); object != nil {
			object.writeSelection(out, has)
		}
		empty = false
	}
	if needsTypeName || empty {
		out.WriteString(" __typename")
	}
	out.WriteString(" }")
}
