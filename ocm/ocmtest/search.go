package ocmtest

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

const maxSearchDepth = 100

type predicate func(object) bool

var (
	searchToken = regexp.MustCompile(`'(?:[^']|'')*'|[\w.]+|<=|>=|<>|!=|\S`)
	searchKey   = regexp.MustCompile(`^[A-Za-z_][\w.]*$`)
	likeToken   = regexp.MustCompile(`(?s)\\?.`) // a backslash makes the next character plain
)

// parseSearch reads OCM's SQL-like search language: comparisons, in, like and ilike, joined by and, or
// and parentheses.
func parseSearch(search string) (predicate, error) {
	p := searchParser{tokens: searchToken.FindAllString(search, -1)}
	if len(p.tokens) == 0 {
		return func(object) bool { return true }, nil
	}
	matches := p.disjunction(0)
	if len(p.tokens) > 0 {
		p.fail("the end")
	}
	return matches, p.err
}

// searchParser keeps its first error, and then has no more tokens.
type searchParser struct {
	tokens []string
	err    error
}

func (p *searchParser) fail(wanted string) {
	switch {
	case p.err != nil:
	case len(p.tokens) == 0:
		p.err = errors.New("expected " + wanted + " at the end")
	default:
		p.err = fmt.Errorf("expected %s at %s", wanted, p.tokens[0])
	}
	p.tokens = nil
}

func (p *searchParser) accept(word string) bool {
	if len(p.tokens) == 0 || !strings.EqualFold(p.tokens[0], word) {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *searchParser) expect(word string) {
	if !p.accept(word) {
		p.fail(word)
	}
}

func (p *searchParser) take(wanted string, fits func(string) bool) string {
	if len(p.tokens) == 0 || !fits(p.tokens[0]) {
		p.fail(wanted)
		return "''"
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *searchParser) value() string {
	quoted := p.take("a quoted value", func(token string) bool { return len(token) > 1 && token[0] == '\'' })
	return strings.ReplaceAll(quoted[1:len(quoted)-1], "''", "'")
}

func (p *searchParser) disjunction(depth int) predicate {
	matches := p.conjunction(depth)
	for p.accept("or") {
		left, right := matches, p.conjunction(depth)
		matches = func(item object) bool { return left(item) || right(item) }
	}
	return matches
}

func (p *searchParser) conjunction(depth int) predicate {
	matches := p.condition(depth)
	for p.accept("and") {
		left, right := matches, p.condition(depth)
		matches = func(item object) bool { return left(item) && right(item) }
	}
	return matches
}

func (p *searchParser) condition(depth int) predicate {
	if depth < maxSearchDepth && p.accept("(") {
		matches := p.disjunction(depth + 1)
		p.expect(")")
		return matches
	}
	key := p.take("a field", searchKey.MatchString)
	holds := p.test()
	return func(item object) bool { return holds(text(item, key)) }
}

func (p *searchParser) test() func(string) bool {
	switch {
	case p.accept("in"):
		p.expect("(")
		values := map[string]bool{p.value(): true}
		for p.accept(",") {
			values[p.value()] = true
		}
		p.expect(")")
		return func(have string) bool { return values[have] }
	case p.accept("like"):
		return p.pattern("(?s)")
	case p.accept("ilike"):
		return p.pattern("(?si)")
	}
	// Each operator with whether it holds for less, equal and greater.
	for operator, holds := range map[string][3]bool{
		"=": {false, true, false}, "<>": {true, false, true}, "!=": {true, false, true},
		"<": {true, false, false}, "<=": {true, true, false}, ">": {false, false, true}, ">=": {false, true, true},
	} {
		if p.accept(operator) {
			want := p.value()
			return func(have string) bool {
				if have == "" && want == "false" { // the types of package ocm leave out a false flag
					have = want
				}
				return have != "" && holds[compare(have, want)+1]
			}
		}
	}
	p.fail("an operator")
	return nil
}

func (p *searchParser) pattern(flags string) func(string) bool {
	translated := likeToken.ReplaceAllStringFunc(p.value(), func(token string) string {
		switch token {
		case "%":
			return ".*"
		case "_":
			return "."
		case `\`:
			return `\\`
		}
		return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
	})
	expression, err := regexp.Compile(flags + "^" + translated + "$")
	if err != nil {
		p.fail("a pattern in UTF-8")
		return nil
	}
	return func(have string) bool { return have != "" && expression.MatchString(have) }
}

// compare orders two times as times, and anything else as text.
func compare(a, b string) int {
	if strings.Contains(a, ":") {
		first, errFirst := time.Parse(time.RFC3339, a)
		second, errSecond := time.Parse(time.RFC3339, b)
		if errFirst == nil && errSecond == nil {
			return first.Compare(second)
		}
	}
	return strings.Compare(a, b)
}
