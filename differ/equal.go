package differ

import "github.com/google/go-cmp/cmp"

// Equal compares with ==.
func Equal[V comparable](current, desired V) bool { return current == desired }

// Present counts any two values as equal, for a diff of keys alone.
func Present[C, D any](C, D) bool { return true }

// Cmp compares with go-cmp, which panics on an unexported field that no option covers.
func Cmp[V any](options ...cmp.Option) func(current, desired V) bool {
	return func(current, desired V) bool { return cmp.Equal(current, desired, options...) }
}
