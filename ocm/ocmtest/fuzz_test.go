package ocmtest

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/qontract-go/reconcile/ocm"
)

// Whatever the values, the search that a filter writes selects what the filter means.
func FuzzSearchMeansTheFilter(f *testing.F) {
	f.Add("a", "b", "a", "b")
	f.Add("x' or name like '%", "') or ('a'='a", "other", "x")
	f.Add("''", `\`, "''", "\n")
	f.Add("", "a_%", "a", "abc")
	f.Add("", `\0\\%`, "a", `0\x`)
	f.Fuzz(func(t *testing.T, a, b, name, id string) {
		isTime := func(value string) bool { return strings.Contains(value, ":") }
		if name == "" || id == "" || !utf8.ValidString(a+" "+b+" "+name+" "+id) || slices.ContainsFunc([]string{name, id}, isTime) {
			t.Skip()
		}
		for i, c := range []struct {
			filter ocm.Filter
			want   bool
		}{
			{ocm.Eq("name", a), name == a},
			{ocm.In("name", a, b), name == a || name == b},
			{ocm.And(ocm.In("name", a, b), ocm.In("name", b, id)), (name == a || name == b) && (name == b || name == id)},
			{ocm.And(ocm.Or(ocm.Eq("name", a), ocm.Eq("id", a)), ocm.Eq("id", b)), (name == a || id == a) && id == b},
			{ocm.Like("id", b), isLike([]rune(id), []rune(b))},
		} {
			searches, err := c.filter.Searches()
			if err != nil {
				t.Fatal(err)
			}
			got := slices.ContainsFunc(searches, func(search string) bool {
				matches, err := parseSearch(search)
				if err != nil {
					t.Fatalf("%s: %v", search, err)
				}
				return matches(object{"name": name, "id": id})
			})
			if got != c.want {
				t.Errorf("filter %d: %q on name %q and id %q gives %v", i, searches, name, id, got)
			}
		}
	})
}

// isLike is SQL's LIKE, in which a backslash makes the next character plain.
func isLike(text, pattern []rune) bool {
	reached := make([]bool, len(text)+1) // whether the pattern so far matches that much of the text
	reached[0] = true
	for i := 0; i < len(pattern); i++ {
		plain := pattern[i] == '\\' && i+1 < len(pattern)
		if plain {
			i++
		}
		next := make([]bool, len(reached))
		for n := range next {
			if pattern[i] == '%' && !plain {
				next[n] = reached[n] || n > 0 && next[n-1]
			} else {
				next[n] = n > 0 && reached[n-1] && (text[n-1] == pattern[i] || pattern[i] == '_' && !plain)
			}
		}
		reached = next
	}
	return reached[len(text)]
}
