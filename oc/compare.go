package oc

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/qontract-go/reconcile/oc/internal/nested"
)

// UpToDate tells whether live needs no apply: the integration wrote it from this very declaration,
// and no declared value has drifted since. What only the live object has is not drift; nor is
// another order of a list, another spelling of a quantity, or an empty value that the server omits.
func UpToDate(live, desired Object, integration string) bool {
	return live.Annotation(AnnotationIntegration) == integration &&
		live.Annotation(AnnotationHash) == desired.Hash() &&
		coversTree(live.fields, declared(desired), position{place: atTop})
}

// declared gives the fields of an object in the shape that the server keeps them.
func declared(o Object) tree {
	switch o.Kind() {
	case "ConfigMap":
		return unwrapped(without(o.fields, "type"), "binaryData")
	case "Secret":
		return unwrapped(foldStringData(o.fields), "data")
	case "Route":
		return withoutValue(o.fields, "", "spec", "host")
	case "Service":
		return withoutBlanks(o.fields)
	}
	return o.fields
}

// withoutBlanks leaves out a Service's empty values that ask the server to choose.
func withoutBlanks(service tree) tree {
	spec := nested.Map(service, "spec")
	if spec == nil {
		return service
	}
	return with(service, mapItems(withoutValue(spec, "", "clusterIP"), "ports", func(port tree) tree {
		for _, key := range []string{"targetPort", "nodePort"} {
			if port[key] == int64(0) {
				port = without(port, key)
			}
		}
		return port
	}), "spec")
}

var lineBreaks = strings.NewReplacer("\r", "", "\n", "")

// unwrapped joins the lines of base64 values, such as the base64 command prints.
func unwrapped(fields tree, field string) tree {
	var joined tree
	for key, value := range nested.Map(fields, field) {
		if text := nested.Text(value); strings.Contains(text, "\n") {
			if joined == nil {
				joined = maps.Clone(nested.Map(fields, field))
			}
			joined[key] = lineBreaks.Replace(text)
		}
	}
	if joined == nil {
		return fields
	}
	return with(fields, joined, field)
}

// position is a value's place, with its own key and that of the mapping around it.
type position struct {
	place       place
	parent, key string
}

func (p position) child(key string) (child position, counts bool) {
	place, counts := p.place.child(key)
	// One object can be read under several API versions.
	return position{place, p.key, key}, counts && (p.place != atTop || key != "apiVersion")
}

func (p position) holdsQuantity() bool {
	switch p.parent {
	case "requests", "limits", "hard", "max", "min", "default", "defaultRequest", "maxLimitRequestRatio", "capacity", "overhead":
		return true
	}
	return !p.inDictionary() && (p.key == "sizeLimit" || p.key == "averageValue" || p.key == "divisor")
}

// inDictionary tells whether the keys here are the user's own, which the server keeps even if empty.
func (p position) inDictionary() bool {
	switch p.parent {
	case "data", "binaryData", "labels", "annotations", "matchLabels", "nodeSelector":
		return true
	}
	return false
}

// covers tells whether live has all that desired declares.
func covers(live, desired any, p position) bool {
	switch desired := desired.(type) {
	case nil:
		return true
	case tree:
		fields, ok := live.(tree)
		return (ok || live == nil) && coversTree(fields, desired, p)
	case []any:
		items, ok := live.([]any)
		return (ok || live == nil) && coversList(items, desired, position{key: p.key})
	}
	switch {
	case live == desired:
		return true
	case live == nil:
		return !p.inDictionary() && (desired == "" || desired == false || desired == int64(0))
	case p.holdsQuantity():
		return sameQuantity(live, desired)
	}
	return sameNumber(live, desired) || sameNumber(desired, live)
}

func coversTree(live, desired tree, p position) bool {
	for key, value := range desired {
		if child, counts := p.child(key); counts && !covers(live[key], value, child) {
			return false
		}
	}
	return true
}

// coversList tells whether each desired item can be given a live one of its own.
func coversList(live, desired []any, p position) bool {
	if len(desired) > len(live) {
		return false
	}
	inOrder := 0
	for inOrder < len(desired) && fits(live[inOrder], desired[inOrder], p) {
		inOrder++
	}
	if inOrder == len(desired) {
		return true
	}
	if !slices.ContainsFunc(desired, func(item any) bool { _, text := item.(string); return !text }) {
		return coversTexts(live, desired)
	}
	m := matching{live: live, desired: desired, position: p, inOrder: inOrder, takenBy: make([]int, len(live)), triedFor: make([]int, len(live))}
	for i := range desired {
		if m.round = i + 1; !m.assign(i) {
			return false
		}
	}
	return true
}

func fits(live, desired any, p position) bool {
	return (live != nil || desired == nil) && covers(live, desired, p)
}

func coversTexts(live, desired []any) bool {
	left := map[string]int{}
	for _, item := range live {
		if text, ok := item.(string); ok {
			left[text]++
		}
	}
	for _, item := range desired {
		if left[nested.Text(item)]--; left[nested.Text(item)] < 0 {
			return false
		}
	}
	return true
}

// matching pairs items by augmenting paths, since a vague item may have taken the only live item
// that a precise one fits.
type matching struct {
	live, desired     []any
	position          position
	takenBy, triedFor []int // for each live item: 1 + a desired index, and a round
	round             int
	inOrder           int // the first item that is known not to fit its opposite
}

// fits repeats no comparison of opposites, which would double the time at each level of nesting.
func (m *matching) fits(l, d int) bool {
	if l == d && d <= m.inOrder {
		return d < m.inOrder
	}
	return fits(m.live[l], m.desired[d], m.position)
}

func (m *matching) assign(d int) bool {
	for step := range m.live {
		l := (d + step) % len(m.live) // lists are mostly in order
		if m.triedFor[l] == m.round || !m.fits(l, d) {
			continue
		}
		if m.triedFor[l] = m.round; m.takenBy[l] == 0 || m.assign(m.takenBy[l]-1) {
			m.takenBy[l] = d + 1
			return true
		}
	}
	return false
}

func sameNumber(a, b any) bool {
	whole, isInt := a.(int64)
	float, isFloat := b.(float64)
	return isInt && isFloat && float64(whole) == float
}

// modestQuantity leaves out exponents that would take long to multiply out.
var modestQuantity = regexp.MustCompile(`^[-+]?[0-9.]{1,40}([a-zA-Z]{0,2}|[eE][-+]?[0-9]{1,2})$`)

func sameQuantity(a, b any) bool {
	x, ok := quantity(a)
	y, also := quantity(b)
	return ok && also && x.Cmp(y) == 0
}

func quantity(value any) (resource.Quantity, bool) {
	text := pythonText(value)
	if !modestQuantity.MatchString(text) {
		return resource.Quantity{}, false
	}
	q, err := resource.ParseQuantity(text)
	return q, err == nil
}

// keepRestarts copies the marks of earlier restarts into a workload, so that applying it restarts nothing.
func keepRestarts(desired, live Object) Object {
	if !isWorkload(desired.Kind()) {
		return desired
	}
	for _, key := range []string{restartedAt, "openshift.openshift.io/restartedAt"} {
		path := []string{"spec", "template", "metadata", "annotations", key}
		if when := live.Text(path...); when != "" && nested.At(desired.fields, path...) == nil {
			desired.fields = with(desired.fields, when, path...)
		}
	}
	return desired
}

func isWorkload(kind string) bool {
	return kind == "Deployment" || kind == "DeploymentConfig" || kind == "StatefulSet" || kind == "DaemonSet"
}
