package oc_test

import (
	"encoding/json"
	"errors"
	"flag"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/oc"
)

func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil {
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func TestKnownHashes(t *testing.T) {
	for manifest, want := range map[string]string{
		`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"c","namespace":"n"},"data":{"k":"<é&😀>\n"}}`:       "811ec28fdd4b4fe31bd551bd3900403339f805ea589836771beb6d069adb986f",
		`{"apiVersion":"v1","kind":"Secret","type":"Opaque","metadata":{"name":"s"},"stringData":{"a":"x","b":true}}`: "0213979cceb0a34cfd032386e1b96dd7bb22a97a669239205ffe53541b0e3582",
		`{"apiVersion":"x.io/v1","kind":"W","metadata":{"name":"w"},"spec":{"n":[1,1.0,0.00001,1.0e+16]}}`:            "97806af357d1944944bb519af7f5fff88b0a8d90ee04e8066c677b48567981b2",
	} {
		equal(t, parse(t, manifest).Hash(), want)
	}
}

func TestManifestsAreYAML11(t *testing.T) {
	for spec, want := range map[string]string{
		"[yes, off, y, n, 0644, 1e3, 2027-01-31, 1.0]": `[true, false, "y", "n", 420, "1e3", "2027-01-31", 1.0]`,
		"{10000: a, 9000: b}":                          `{"9000": "b", "10000": "a"}`,
		`{"10000": a, "9000": b}`:                      `{"10000": "a", "9000": "b"}`,
		"{on: a}":                                      `{"true": "a"}`,
	} {
		_, got, _ := strings.Cut(oc.CanonicalText(object(t, "x.io/v1 W w", "spec: "+spec)), `"spec": `)
		equal(t, got, want+"}")
	}
	equal(t, parse(t, `{"apiVersion": "v1", "kind": "W", "metadata": {"name": "w"}, "n": 1e3}`).Text("n"), "1e3")
}

func TestAFileAsItIsReallySaved(t *testing.T) {
	const clean = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: x\ndata:\n  a: |\n    one\n    two\n"
	for _, saved := range []string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"---\n$schema: /openshift/configmap-1.yml\n" + clean + "---\n# nothing more\n",
		"\ufeff{\n\t\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\",\r\n\t\"metadata\": {\"name\": \"x\"}, \"data\": {\"a\": \"one\\ntwo\\n\"}}",
	} {
		equal(t, parse(t, saved).Hash(), parse(t, clean).Hash())
	}
	objects, err := oc.ParseAll([]byte(clean + "---\n---\n" + clean))
	must(t, err)
	equal(t, len(objects), 2)
}

func TestInvalidManifests(t *testing.T) {
	const head = "apiVersion: v1\nkind: Secret\nmetadata: {name: x}\n"
	for manifest, want := range map[string]string{
		"":                    "holds 0 objects",
		head + "---\n" + head: "holds 2 objects",
		"- a":                 "a manifest is a mapping",
		"apiVersion: v1":      "kind: is required",
		"{apiVersion: v1, kind: Secret, metadata: {name: 7}}":      "metadata.name: is required, as text",
		"{apiVersion: v1, kind: Secret, metadata: {name: My_DB}}":  `metadata.name: "My_DB" is not a DNS subdomain`,
		"{apiVersion: v1, kind: Role, metadata: {name: ../other}}": "is not a name",
		head + "kind: Pod":                                           "line 4: kind: duplicate key",
		head + "data: {on: a, yes: b}":                               "duplicate key",
		head + "stringData: hunter2":                                 "stringData: must be a mapping",
		head + "stringData: {a: [hunter2]}":                          "stringData.a: must be text",
		head + "data: {a: .nan}":                                     "line 4: JSON has no infinity",
		head + "stringData: {a: \"hunter2}\nb: ":                     "line",
		head + "spec: {template: {spec: {containers: [{name: A}]}}}": "containers[0].name",
		strings.Repeat("[", 100_000):                                 "line 1",
		head + strings.Repeat(" ", 16<<20):                           "larger than 16 MiB",
	} {
		_, err := oc.Parse([]byte(manifest))
		fails(t, err, reconcile.ErrInvalid, want)
		equal(t, strings.Contains(err.Error(), "hunter2"), false)
	}
	equal(t, parse(t, "{apiVersion: tekton.dev/v1, kind: PipelineRun, metadata: {generateName: build-}}").Name(), "build")
}

func TestObjectsTakePlainValuesOnly(t *testing.T) {
	x, cycle := configMap(t, "x", "a: b"), map[string]any{}
	cycle["self"] = cycle
	for _, value := range []any{struct{}{}, []byte("a"), map[int]string{}, math.NaN(), cycle} {
		_, err := x.With(value, "data", "c")
		fails(t, err, reconcile.ErrInvalid)
	}
	changed := set(t, x, map[string]*uint8{"n": new(uint8(3)), "none": nil}, "data")
	equal(t, changed.Hash(), configMap(t, "x", `"n": 3, none: null`).Hash())
	equal(t, x.Text("data", "a"), "b")
}

func TestDrift(t *testing.T) {
	for _, c := range []struct {
		desired, live string
		drift         bool
	}{
		{"spec: {l: [{a: 1}, {a: 1, b: 2}]}", "spec: {l: [{a: 1, b: 2}, {a: 1, b: 3}]}", false},
		{"spec: {l: [a, a]}", "spec: {l: [a, b]}", true},
		{"spec: {l: [{a: 1}, {a: 1}]}", "spec: {l: [{a: 1}, {a: 2}]}", true},
		{"spec: {a: false, b: [], c: {}, d: 0}", "", false},
		{"spec: {a: false}", "spec: {a: true}", true},
		{"spec: {a: {}}", "spec: {a: text}", true},
		{`data: {a: ""}`, "data: {}", true},
		{"data: {memory: 1Gi}", "data: {memory: 1024Mi}", true},
		{"spec: {limits: {cpu: 1}}", "spec: {limits: {}}", true},
		{`spec: {limits: {cpu: "1e999999999"}}`, "spec: {limits: {cpu: 1}}", true},
	} {
		desired := object(t, "x.io/v1 W w", c.desired)
		live := annotate(t, ours(t, object(t, "x.io/v1 W w", c.live)), oc.AnnotationHash, desired.Hash())
		if oc.UpToDate(live, desired, "harbor") == c.drift {
			t.Errorf("%s against %s: want drift %t", c.desired, c.live, c.drift)
		}
	}
}

func anyValue(depth int) *rapid.Generator[any] {
	choices := []*rapid.Generator[any]{rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.Float64Range(-1e300, 1e300).AsAny(), rapid.String().AsAny()}
	if depth > 0 {
		choices = append(choices, rapid.SliceOfN(anyValue(depth-1), 0, 4).AsAny(), rapid.MapOfN(rapid.String(), anyValue(depth-1), 0, 4).AsAny())
	}
	return rapid.OneOf(choices...)
}

func TestPropertyTheCanonicalTextReadsBackAsTheSameObject(t *testing.T) {
	base := set(t, object(t, "x.io/v1 W w", ""), map[string]any{}, "metadata", "annotations")
	rapid.Check(t, func(r *rapid.T) {
		o := set(t, base, anyValue(3).Draw(r, "spec"), "spec")
		before, _ := json.Marshal(o)
		back, err := oc.Parse([]byte(oc.CanonicalText(o)))
		after, _ := json.Marshal(o)
		if err != nil || !back.Equal(o) || ours(t, o).Hash() != o.Hash() || string(before) != string(after) {
			r.Fatal(errors.Join(err, errors.New(oc.CanonicalText(o))))
		}
	})
}

func TestPropertyAdditionsAndOrderAreNoDriftButALossIs(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		items := append(rapid.SliceOfN(anyValue(2), 0, 5).Draw(r, "items"), "the marker")
		desired := set(t, object(t, "x.io/v1 W w", ""), items, "spec", "items")
		grown := rapid.Permutation(append(slices.Clone(items), anyValue(2).Draw(r, "extra"))).Draw(r, "order")
		live := set(t, set(t, ours(t, desired), grown, "spec", "items"), true, "spec", "added")
		if !oc.UpToDate(live, desired, "harbor") {
			r.Fatal("drift in a superset")
		}
		grown[slices.Index(grown, any("the marker"))] = "edited"
		if oc.UpToDate(set(t, live, grown, "spec", "items"), desired, "harbor") {
			r.Fatal("a lost item is no drift")
		}
	})
}
