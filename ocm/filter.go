package ocm

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/qontract-go/reconcile"
)

const (
	valuesPerSearch = 100
	maxSearches     = 10_000
)

var validKey = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*(\.[A-Za-z0-9_]+)*$`)

type operator int

const (
	opUnset operator = iota
	opEverything
	opNothing
	opIn
	opLike
	opSince
	opUntil
	opAnd
	opOr
)

// Filter is a condition for a search. Values are quoted, so they stay values whatever they hold. An
// empty value or list matches nothing, and the zero Filter is an error: a search never widens by
// accident. Filters are immutable.
type Filter struct {
	op     operator
	key    string
	values []string
	args   []Filter
	err    error
}

// Everything matches every item.
func Everything() Filter { return Filter{op: opEverything} }

// Eq matches items whose field, such as "product.id", has the value. A boolean is "true" or "false".
func Eq(key, value string) Filter { return In(key, value) }

// In matches items whose field has one of the values. A long list is spread over several requests.
func In(key string, values ...string) Filter {
	return condition(opIn, key, slices.Sorted(slices.Values(values))...)
}

// Like matches a pattern, in which % stands for any text and _ for one character.
func Like(key, pattern string) Filter { return condition(opLike, key, pattern) }

// Since matches items whose time is start or later, to the second.
func Since(key string, start time.Time) Filter { return condition(opSince, key, timestamp(start)) }

// Until matches items whose time is end or earlier, to the second.
func Until(key string, end time.Time) Filter { return condition(opUntil, key, timestamp(end)) }

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05-07:00") }

func condition(op operator, key string, values ...string) Filter {
	if !validKey.MatchString(key) {
		return invalidFilter("%q is not the name of a field", key)
	}
	if values = slices.DeleteFunc(values, func(v string) bool { return v == "" }); len(values) == 0 {
		return Filter{op: opNothing}
	}
	return Filter{op: op, key: key, values: values}
}

func invalidFilter(format string, args ...any) Filter {
	return Filter{err: reconcile.Errorf(reconcile.ErrInvalid, "search filter: "+format, args...)}
}

// And matches what all the filters match. Two lists for one field leave the values that they share.
// A field cannot have both values and a pattern.
func And(filters ...Filter) Filter {
	joined := join(opAnd, opEverything, opNothing, filters)
	if joined.op != opAnd {
		return joined
	}
	var args []Filter
	for _, f := range joined.args {
		earlier := sameField(args, f)
		switch {
		case earlier == nil || earlier.op == opLike && f.op == opLike:
			args = append(args, f)
		case earlier.op != f.op:
			return invalidFilter("%s has both values and a pattern", f.key)
		default:
			earlier.values = slices.DeleteFunc(slices.Clone(earlier.values), func(v string) bool {
				_, shared := slices.BinarySearch(f.values, v)
				return !shared
			})
			if len(earlier.values) == 0 {
				return Filter{op: opNothing}
			}
		}
	}
	return group(opAnd, args)
}

// sameField finds the values or the pattern that f meets, among conditions sorted by key.
func sameField(sorted []Filter, f Filter) *Filter {
	if f.op != opIn && f.op != opLike {
		return nil
	}
	for i := len(sorted) - 1; i >= 0 && sorted[i].key == f.key; i-- {
		if sorted[i].op == opIn || sorted[i].op == opLike {
			return &sorted[i]
		}
	}
	return nil
}

// Or matches what any of the filters matches.
func Or(filters ...Filter) Filter { return join(opOr, opNothing, opEverything, filters) }

// join flattens the filters and sorts them by key. A neutral one drops out; a decisive one is the result.
func join(op, neutral, decisive operator, filters []Filter) Filter {
	if len(filters) == 0 {
		return Filter{}
	}
	var args []Filter
	decided := false
	for _, f := range filters {
		switch f.op {
		case opUnset:
			return f
		case neutral:
		case decisive:
			decided = true
		case op:
			args = append(args, f.args...)
		default:
			args = append(args, f)
		}
	}
	switch {
	case decided:
		return Filter{op: decisive}
	case len(args) == 0:
		return Filter{op: neutral}
	}
	slices.SortStableFunc(args, func(a, b Filter) int { return cmp.Compare(a.key, b.key) })
	return group(op, args)
}

func group(op operator, args []Filter) Filter {
	if len(args) == 1 {
		return args[0]
	}
	return Filter{op: op, args: args}
}

// Searches returns the search parameter of each request that the filter takes: none if it matches
// nothing, and one empty text for [Everything].
func (f Filter) Searches() ([]string, error) {
	switch f.op {
	case opUnset:
		return nil, cmp.Or(f.err, invalidFilter("it is empty").err)
	case opNothing:
		return nil, nil
	}
	parts, err := f.split()
	if len(parts) > maxSearches {
		return nil, tooManySearches()
	}
	searches := make([]string, len(parts))
	for i, part := range parts {
		searches[i] = part.text
	}
	return searches, err
}

func tooManySearches() error {
	return invalidFilter("it would take more than %d requests", maxSearches).err
}

// part is a piece of a filter that fits one request. The parts together match what the filter does.
type part struct {
	text   string
	values int
}

func (f Filter) split() ([]part, error) {
	switch f.op {
	case opIn:
		return f.splitList(), nil
	case opLike:
		return []part{{f.key + " like " + quote(f.values[0]), 1}}, nil
	case opSince:
		return []part{{f.key + " >= " + quote(f.values[0]), 1}}, nil
	case opUntil:
		return []part{{f.key + " <= " + quote(f.values[0]), 1}}, nil
	case opAnd:
		return f.splitAnd()
	case opOr:
		return f.splitOr()
	}
	return []part{{}}, nil
}

func (f Filter) splitList() []part {
	var parts []part
	for values := range slices.Chunk(f.values, valuesPerSearch) {
		quoted := make([]string, len(values))
		for i, value := range values {
			quoted[i] = quote(value)
		}
		text := f.key + "=" + quoted[0]
		if len(values) > 1 {
			text = f.key + " in (" + strings.Join(quoted, ",") + ")"
		}
		parts = append(parts, part{text, len(values)})
	}
	return parts
}

// splitAnd pairs every part of each condition with every part of the others.
func (f Filter) splitAnd() ([]part, error) {
	var product []part
	for i, arg := range f.args {
		parts, err := arg.split()
		switch {
		case err != nil:
			return nil, err
		case i == 0:
			product = parts
			continue
		case len(product)*len(parts) > maxSearches:
			return nil, tooManySearches()
		}
		paired := make([]part, 0, len(product)*len(parts))
		for _, a := range product {
			for _, b := range parts {
				paired = append(paired, part{a.text + " and " + b.text, max(a.values, b.values)})
			}
		}
		product = paired
	}
	return product, nil
}

// splitOr fills each request with as many alternatives as fit.
func (f Filter) splitOr() ([]part, error) {
	var (
		packed       []part
		alternatives []string
		values       int
	)
	flush := func() {
		packed = append(packed, part{"(" + strings.Join(alternatives, " or ") + ")", values})
		alternatives, values = nil, 0
	}
	for _, arg := range f.args {
		parts, err := arg.split()
		if err != nil {
			return nil, err
		}
		for _, p := range parts {
			if values+p.values > valuesPerSearch {
				flush()
			}
			alternatives, values = append(alternatives, p.text), values+p.values
		}
	}
	flush()
	return packed, nil
}

func quote(value string) string { return "'" + strings.ReplaceAll(value, "'", "''") + "'" }
