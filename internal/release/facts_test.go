package release_test

import (
	"fmt"
	"go/types"
	"strings"
)

// goFacts lists what a program can rely on in a package. Names of parameters are left out, and an
// addition changes no other line unless it can break a program, as a method of an interface does.
func goFacts(pkg *types.Package) []string {
	d := &description{pkg: pkg}
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		switch object := object.(type) {
		case *types.Const:
			d.add("const %s %s = %s", name, d.typ(object.Type()), object.Val().ExactString())
		case *types.Var:
			d.add("var %s %s", name, d.typ(object.Type()))
		case *types.Func:
			d.add("func %s%s%s", name, d.typeParams(object.Signature().TypeParams()), d.signature(object.Signature()))
		case *types.TypeName:
			d.declaration(name, object.Type())
		}
	}
	return d.facts
}

type description struct {
	pkg   *types.Package
	facts []string
}

func (d *description) add(format string, args ...any) {
	d.facts = append(d.facts, shortPath(d.pkg)+": "+fmt.Sprintf(format, args...))
}

func shortPath(pkg *types.Package) string {
	if pkg.Path() == module {
		return pkg.Name()
	}
	return strings.TrimPrefix(pkg.Path(), module+"/")
}

func (d *description) declaration(name string, declared types.Type) {
	head := name
	if named, ok := declared.(*types.Named); ok {
		head += d.typeParams(named.TypeParams())
	} else {
		d.add("type %s = %s", name, d.typ(types.Unalias(declared)))
	}
	switch underlying := declared.Underlying().(type) {
	case *types.Struct:
		d.add("type %s struct", head)
		d.fields(name, declared, underlying, map[*types.Struct]bool{})
		if types.Comparable(declared) {
			d.add("type %s is comparable", name)
		}
	case *types.Interface:
		d.add("type %s interface { %s }", head, methodsToImplement(underlying))
	default:
		d.add("type %s %s", head, d.typ(underlying))
	}
	for receiver, set := range map[string]types.Type{name: declared, "*" + name: types.NewPointer(declared)} {
		for method := range types.NewMethodSet(set).Methods() {
			if method.Obj().Exported() {
				d.add("method (%s) %s%s", receiver, method.Obj().Name(), d.signature(method.Type().(*types.Signature)))
			}
		}
	}
}

func methodsToImplement(declared *types.Interface) string {
	var names []string
	for method := range declared.Methods() {
		if !method.Exported() {
			return "sealed" // nobody outside implements it, so it may grow
		}
		names = append(names, method.Name())
	}
	return strings.Join(names, "; ")
}

// fields lists those of the struct, which a literal can name, and those that it promotes, which it cannot.
func (d *description) fields(name string, outer types.Type, inner *types.Struct, seen map[*types.Struct]bool) {
	own := len(seen) == 0
	seen[inner] = true
	for field := range inner.Fields() {
		if found, _, _ := types.LookupFieldOrMethod(outer, true, d.pkg, field.Name()); field.Exported() && found == field {
			kind := map[bool]string{true: "field", false: "promoted field"}[own]
			d.add("%s %s.%s %s", kind, name, field.Name(), d.typ(field.Type()))
		}
		embedded := field.Type()
		if pointer, ok := embedded.(*types.Pointer); ok {
			embedded = pointer.Elem()
		}
		if next, ok := embedded.Underlying().(*types.Struct); ok && field.Embedded() && !seen[next] {
			d.fields(name, outer, next, seen)
		}
	}
}

func (d *description) typeParams(params *types.TypeParamList) string {
	var list []string
	for param := range params.TypeParams() {
		list = append(list, param.Obj().Name()+" "+d.typ(param.Constraint()))
	}
	if list == nil {
		return ""
	}
	return "[" + strings.Join(list, ", ") + "]"
}

func (d *description) signature(signature *types.Signature) string {
	return strings.TrimPrefix(d.typ(signature), "func")
}

func (d *description) typ(t types.Type) string {
	return types.TypeString(unnamed(t), func(pkg *types.Package) string {
		if pkg == d.pkg {
			return ""
		}
		return shortPath(pkg)
	})
}

// unnamed drops the names of parameters and results.
func unnamed(t types.Type) types.Type {
	switch t := t.(type) {
	case *types.Slice:
		return types.NewSlice(unnamed(t.Elem()))
	case *types.Map:
		return types.NewMap(t.Key(), unnamed(t.Elem()))
	case *types.Signature:
		tuple := func(named *types.Tuple) *types.Tuple {
			var vars []*types.Var
			for v := range named.Variables() {
				vars = append(vars, types.NewParam(0, nil, "", unnamed(v.Type())))
			}
			return types.NewTuple(vars...)
		}
		return types.NewSignatureType(nil, nil, nil, tuple(t.Params()), tuple(t.Results()), t.Variadic())
	}
	return t
}
