package oc

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/qontract-go/reconcile/internal/pyrepr"
	"github.com/qontract-go/reconcile/oc/internal/nested"
)

// Hash is qontract-reconcile's hash of a declared object, as stored in [AnnotationHash].
func (o Object) Hash() string {
	w := writers.Get().(*canonicalWriter)
	defer writers.Put(w)
	sum := sha256.Sum256(w.write(o))
	var digits [2 * sha256.Size]byte
	hex.Encode(digits[:], sum[:])
	return string(digits[:])
}

var writers = sync.Pool{New: func() any { return &canonicalWriter{} }}

// canonicalWriter writes JSON as Python's json.dumps does with sorted keys. It leaves out what
// every kind leaves out as it goes, so most objects are hashed without a copy.
type canonicalWriter struct {
	text     []byte
	stack    []member
	numbered map[string]bool
}

type member struct {
	key   string
	value any
}

// place is where in an object a mapping stands, as far as that decides what is left out.
type place uint8

const (
	elsewhere place = iota
	atTop
	inMetadata
	inAnnotations
)

// child gives the place of a mapping's member, and whether it is hashed and compared.
func (p place) child(key string) (child place, counts bool) {
	switch {
	case p == atTop && key == "metadata":
		return inMetadata, true
	case p == atTop:
		return elsewhere, key != "status"
	case p == inMetadata && key == "annotations":
		return inAnnotations, true
	case p == inMetadata:
		return elsewhere, !serverSet(key)
	case p == inAnnotations:
		return elsewhere, !bookkeeping(key)
	}
	return elsewhere, true
}

func (w *canonicalWriter) write(o Object) []byte {
	w.text, w.numbered = w.text[:0], o.numbered
	w.mapping(canonical(o.fields), atTop)
	return w.text
}

func (w *canonicalWriter) value(value any, p place) {
	switch value := value.(type) {
	case string:
		w.text = pyrepr.AppendJSON(w.text, value)
	case tree:
		w.mapping(value, p)
	case []any:
		w.text = append(w.text, '[')
		for i, item := range value {
			if i > 0 {
				w.text = append(w.text, ", "...)
			}
			w.value(item, elsewhere)
		}
		w.text = append(w.text, ']')
	default:
		w.text = appendScalar(w.text, value)
	}
}

func (w *canonicalWriter) mapping(fields tree, p place) {
	start := len(w.stack)
	for key, value := range fields {
		if child, counts := p.child(key); counts && child != inAnnotations {
			w.stack = append(w.stack, member{key, value})
		}
	}
	if p == inMetadata { // the annotations are always there
		w.stack = append(w.stack, member{"annotations", nested.Map(fields, "annotations")})
	}
	members := w.stack[start:]
	if w.numbered != nil && w.numbered[signature(fields)] {
		slices.SortFunc(members, func(a, b member) int { return compareIntegers(a.key, b.key) })
	} else {
		slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.key, b.key) })
	}
	w.text = append(w.text, '{')
	for i, m := range members {
		if i > 0 {
			w.text = append(w.text, ", "...)
		}
		w.text = append(pyrepr.AppendJSON(w.text, m.key), ": "...)
		child, _ := p.child(m.key)
		w.value(m.value, child)
	}
	w.text = append(w.text, '}')
	clear(w.stack[start:])
	w.stack = w.stack[:start]
}

func compareIntegers(a, b string) int {
	x, _ := strconv.ParseFloat(a, 64)
	y, _ := strconv.ParseFloat(b, 64)
	return cmp.Or(cmp.Compare(x, y), strings.Compare(a, b))
}

// appendScalar writes null, a boolean or a number.
func appendScalar(text []byte, value any) []byte {
	switch value := value.(type) {
	case nil:
		return append(text, "null"...)
	case int64:
		return strconv.AppendInt(text, value, 10)
	case float64:
		if size := math.Abs(value); size != 0 && (size < 1e-4 || size >= 1e16) {
			return strconv.AppendFloat(text, value, 'e', -1, 64)
		}
		if value == math.Trunc(value) {
			return strconv.AppendFloat(text, value, 'f', 1, 64)
		}
		return strconv.AppendFloat(text, value, 'f', -1, 64)
	}
	return fmt.Append(text, value)
}
