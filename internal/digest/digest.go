// Package digest hashes plain data by its structure, unexported fields included.
package digest

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
)

const maxDepth = 1000

// Of returns the SHA-256 of a value, in hex. Values that [reflect.DeepEqual] tells apart have
// different digests, so the order of a list counts and nil is not empty. A function, a channel or a
// cycle is an error.
func Of(value any) (string, error) {
	h := hasher{shared: map[reference]sum{}}
	total := h.sum(reflect.ValueOf(&value).Elem())
	return hex.EncodeToString(total[:]), h.err
}

type sum = [sha256.Size]byte

// reference identifies what many values may share, so that it is read once.
type reference struct {
	address uintptr
	length  int
	of      reflect.Type
}

type hasher struct {
	shared map[reference]sum
	depth  int
	err    error
}

func (h *hasher) sum(v reflect.Value) sum { return sha256.Sum256(h.append(nil, v)) }

func appendText(out []byte, text string) []byte {
	return append(binary.AppendUvarint(out, uint64(len(text))), text...)
}

func (h *hasher) append(out []byte, v reflect.Value) []byte {
	if h.err != nil {
		return out
	}
	switch kind := v.Kind(); {
	case kind == reflect.Bool && v.Bool():
		return append(out, 1)
	case kind == reflect.Bool:
		return append(out, 0)
	case v.CanInt():
		return binary.AppendVarint(out, v.Int())
	case v.CanUint():
		return binary.AppendUvarint(out, v.Uint())
	case v.CanFloat():
		return binary.AppendUvarint(out, math.Float64bits(v.Float()))
	case kind == reflect.String:
		return appendText(out, v.String())
	case v.Type() == reflect.TypeFor[time.Location](): // the rest of it is filled in lazily
		return appendText(out, v.FieldByName("name").String())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			out = h.append(out, v.Field(i))
		}
		return out
	case kind == reflect.Array:
		return h.appendItems(out, v)
	case v.IsZero():
		return append(out, 0)
	case kind == reflect.Interface:
		return h.append(appendText(append(out, 1), v.Elem().Type().String()), v.Elem())
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Map:
		behind := h.behind(v)
		return append(append(out, 1), behind[:]...)
	}
	h.err = fmt.Errorf("a %s is not plain data", v.Type())
	return out
}

func (h *hasher) appendItems(out []byte, v reflect.Value) []byte {
	out = binary.AppendUvarint(out, uint64(v.Len())) //nolint:gosec // A length is not negative.
	for i := range v.Len() {
		out = h.append(out, v.Index(i))
	}
	return out
}

// behind hashes what a pointer, slice or map refers to.
func (h *hasher) behind(v reflect.Value) sum {
	key := reference{address: v.Pointer(), of: v.Type()}
	if v.Kind() == reflect.Slice {
		key.length = v.Len()
	}
	if known, ok := h.shared[key]; ok {
		return known
	}
	if h.depth++; h.depth > maxDepth {
		h.err = fmt.Errorf("a %s refers to itself, or is nested over %d deep", v.Type(), maxDepth)
	}
	var content []byte
	switch v.Kind() {
	case reflect.Pointer:
		content = h.append(nil, v.Elem())
	case reflect.Slice:
		content = h.appendItems(nil, v)
	default:
		entries := make([][]byte, 0, v.Len())
		for name, value := range v.Seq2() {
			entries = append(entries, h.append(h.append(nil, name), value))
		}
		slices.SortFunc(entries, bytes.Compare)
		content = slices.Concat(entries...)
	}
	h.depth--
	h.shared[key] = sha256.Sum256(content)
	return h.shared[key]
}
