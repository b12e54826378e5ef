package validate

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// finding is one thing to tell the user.
type finding struct {
	at      []string
	message string
	// got and allowed are set for a value that is none of a few, which may be what tells alternatives apart.
	got     any
	allowed []string
	missing bool
	meant   string // the known key that an unknown one resembles
}

// explain turns the validator's tree of errors into findings.
func (s *schemas) explain(e *jsonschema.ValidationError) (findings []finding) {
	at := e.InstanceLocation
	switch k := e.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		if len(e.Causes) == 0 {
			return []finding{{at: at, message: "fits more than one of its alternatives"}}
		}
		return s.closestAlternative(e)
	case *kind.AdditionalProperties:
		location, _ := url.PathUnescape(e.SchemaURL)
		for _, key := range k.Properties {
			known := s.known[location]
			findings = append(findings, finding{at: child(at, key), message: "unknown key" + suggest(key, known), meant: nearest(key, known)})
		}
	case *kind.Required:
		for _, key := range k.Missing {
			findings = append(findings, finding{at: child(at, key), message: "is required, but missing", missing: true})
		}
	case *kind.Enum:
		return []finding{notAllowed(at, k.Got, texts(k.Want))}
	case *kind.Const:
		return []finding{notAllowed(at, k.Got, texts([]any{k.Want}))}
	case *kind.Type:
		hint := ""
		if slices.Contains(k.Want, "string") && (k.Got == "number" || k.Got == "boolean") {
			hint = "; put it in quotes"
		}
		return []finding{{at: at, message: fmt.Sprintf("must be of type %s, not %s%s", strings.Join(k.Want, " or "), k.Got, hint)}}
	case *kind.Pattern:
		return []finding{{at: at, message: fmt.Sprintf("%.80q does not match %s", k.Got, k.Want)}}
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			findings = append(findings, s.explain(cause)...)
		}
	default:
		return []finding{{at: at, message: k.LocalizedString(message.NewPrinter(language.English))}}
	}
	return withoutEchoes(findings)
}

func child(at []string, key string) []string { return append(slices.Clone(at), key) }

func texts(values []any) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = fmt.Sprint(value)
	}
	return all
}

func notAllowed(at []string, got any, allowed []string) finding {
	const shown = 12
	text, list := fmt.Sprint(got), strings.Join(allowed[:min(len(allowed), shown)], ", ")
	if len(allowed) > shown {
		list += ", …"
	}
	return finding{at: at, got: got, allowed: allowed, message: fmt.Sprintf("%.80q is not one of %s%s", text, list, suggest(text, allowed))}
}

// withoutEchoes drops the missing keys that a misspelt one was meant for: that is one mistake.
func withoutEchoes(findings []finding) []finding {
	meant := map[string]bool{}
	for _, f := range findings {
		if f.meant != "" {
			meant[fmt.Sprintf("%q", child(f.at[:len(f.at)-1], f.meant))] = true
		}
	}
	return slices.DeleteFunc(findings, func(f finding) bool { return f.missing && meant[fmt.Sprintf("%q", f.at)] })
}

// closestAlternative explains the alternative that was most likely meant: one that no key such as
// provider rules out, and then the one with the least wrong.
func (s *schemas) closestAlternative(e *jsonschema.ValidationError) []finding {
	var (
		possible [][]finding
		ruledOut []finding
	)
	for _, cause := range e.Causes {
		findings := s.explain(cause)
		selector := slices.IndexFunc(findings, func(f finding) bool { return len(f.allowed) == 1 && len(f.at) <= len(e.InstanceLocation)+1 })
		if selector >= 0 {
			ruledOut = append(ruledOut, findings[selector])
		} else if len(findings) > 0 {
			possible = append(possible, findings)
		}
	}
	if len(possible) == 0 && len(ruledOut) > 0 {
		var allowed []string
		for _, f := range ruledOut {
			if slices.Equal(f.at, ruledOut[0].at) && !slices.Contains(allowed, f.allowed[0]) {
				allowed = append(allowed, f.allowed[0])
			}
		}
		return []finding{notAllowed(ruledOut[0].at, ruledOut[0].got, allowed)}
	}
	if len(possible) == 0 {
		return []finding{{at: e.InstanceLocation, message: "fits none of its alternatives"}}
	}
	return slices.MinFunc(possible, func(a, b []finding) int {
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(len(b[0].at), len(a[0].at)))
	})
}

func suggest(word string, known []string) string {
	if meant := nearest(word, known); meant != "" {
		return "; did you mean " + meant + "?"
	}
	return ""
}

// nearest returns the known word that this one could be a slip for, if any.
func nearest(word string, known []string) (meant string) {
	const longestWord = 200
	best := min(2+len(word)/8, len(word), 5)
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		if len(word) > longestWord || candidate == word {
			return ""
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance < best || distance == best && meant == "" && len(word) > 3 {
			best, meant = distance, candidate
		}
	}
	return meant
}
