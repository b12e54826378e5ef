package differ_test

import (
	"flag"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/qontract-go/reconcile/differ"
	"github.com/qontract-go/reconcile/secretreader"
)

type item struct {
	Name  string
	Value int
}

func name(i item) string { return i.Name }

// lastOfEach keeps each key's last item, in order, and lists the repeated keys.
func lastOfEach(items []item) (last []item, byName map[string]item, repeated []string) {
	byName = map[string]item{}
	for i, it := range items {
		if _, seen := byName[it.Name]; seen && !slices.Contains(repeated, it.Name) {
			repeated = append(repeated, it.Name)
		}
		byName[it.Name] = it
		if !slices.ContainsFunc(items[i+1:], func(other item) bool { return other.Name == it.Name }) {
			last = append(last, it)
		}
	}
	return last, byName, repeated
}

func TestAgreesWithThePlainDefinition(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
	}
	items := rapid.SliceOf(rapid.Custom(func(t *rapid.T) item {
		return item{rapid.StringMatching("[a-h]").Draw(t, "name"), rapid.IntRange(0, 2).Draw(t, "value")}
	}))
	atLeast := func(current, desired item) bool { return current.Value >= desired.Value }
	rapid.Check(t, func(t *rapid.T) {
		current, desired := items.Draw(t, "current"), items.Draw(t, "desired")
		var want differ.Result[string, item, item]
		have, haveByName, repeatedCurrent := lastOfEach(current)
		wanted, wantedByName, repeatedDesired := lastOfEach(desired)
		for _, d := range wanted {
			pair := differ.Pair[string, item, item]{Key: d.Name, Current: haveByName[d.Name], Desired: d}
			if _, ok := haveByName[d.Name]; !ok {
				want.Add = append(want.Add, differ.Item[string, item]{Key: d.Name, Value: d})
			} else if atLeast(pair.Current, d) {
				want.Identical = append(want.Identical, pair)
			} else {
				want.Change = append(want.Change, pair)
			}
		}
		for _, c := range have {
			if _, ok := wantedByName[c.Name]; !ok {
				want.Delete = append(want.Delete, differ.Item[string, item]{Key: c.Name, Value: c})
			}
		}
		want.DuplicateCurrent, want.DuplicateDesired = repeatedCurrent, repeatedDesired
		if diff := cmp.Diff(want, differ.Slices(current, desired, name, atLeast), cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}

		// Maps gives what Slices gives for sorted input, but for the order of Identical.
		byKey := func(m map[string]item) (sorted []item) {
			for _, key := range slices.Sorted(maps.Keys(m)) {
				sorted = append(sorted, m[key])
			}
			return sorted
		}
		got := differ.Maps(haveByName, wantedByName, atLeast)
		slices.SortFunc(got.Identical, func(a, b differ.Pair[string, item, item]) int { return int(a.Key[0]) - int(b.Key[0]) })
		if diff := cmp.Diff(differ.Slices(byKey(haveByName), byKey(wantedByName), name, atLeast), got, cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestExplain(t *testing.T) {
	type pool struct {
		Replicas *int
		Labels   map[string]string
		Zones    []string
		Token    secretreader.Value
		Updated  int
	}
	current := pool{Labels: map[string]string{"a": "", "b": "<1>"}, Zones: []string{"x"}, Token: secretreader.NewValue("old"), Updated: 1}
	desired := pool{Replicas: new(0), Labels: map[string]string{"b": "2"}, Zones: []string{"x", "y"}, Token: secretreader.NewValue("new"), Updated: 2}
	ignore := cmpopts.IgnoreFields(pool{}, "Updated")
	want := []differ.Field{
		{Path: "Replicas", Desired: "0"},
		{Path: `Labels["a"]`, Current: `""`},
		{Path: `Labels["b"]`, Current: `"<1>"`, Desired: `"2"`},
		{Path: "Zones[1]", Desired: `"y"`},
		{Path: "Token", Current: `"[redacted]"`, Desired: `"[redacted]"`},
	}
	if diff := cmp.Diff(want, differ.Explain(current, desired, ignore)); diff != "" {
		t.Error(diff)
	}
	if equal := differ.Cmp[pool](ignore); equal(current, desired) || !equal(pool{Updated: 1}, pool{}) {
		t.Error("Cmp must compare under its options")
	}
}

// BenchmarkMillion has a million items on each side, 1% of them differing, beside the loop that one
// would write by hand for the same four lists.
func BenchmarkMillion(b *testing.B) {
	const size = 1_000_000
	var current, desired []item
	for i := range size {
		it := item{"item-" + strconv.Itoa(i), i}
		current = append(current, it)
		switch i % 200 {
		case 0:
			it.Value++
		case 100:
			it.Name += "-new"
		}
		desired = append(desired, it)
	}
	currentMap, desiredMap := index(current), index(desired)
	for _, c := range []struct {
		name string
		diff func() differ.Result[string, item, item]
	}{
		{"slices/differ", func() differ.Result[string, item, item] { return differ.Slices(current, desired, name, differ.Equal) }},
		{"slices/by-hand", func() differ.Result[string, item, item] { return byHand(index(current), index(desired)) }},
		{"maps/differ", func() differ.Result[string, item, item] { return differ.Maps(currentMap, desiredMap, differ.Equal) }},
		{"maps/by-hand", func() differ.Result[string, item, item] { return byHand(currentMap, desiredMap) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if r := c.diff(); len(r.Add) != size/200 || len(r.Change) != size/200 || len(r.Delete) != size/200 {
					b.Fatal(len(r.Add), len(r.Change), len(r.Delete))
				}
			}
		})
	}
}

func index(items []item) map[string]item {
	m := make(map[string]item, len(items))
	for _, it := range items {
		m[it.Name] = it
	}
	return m
}

func byHand(current, desired map[string]item) (r differ.Result[string, item, item]) {
	r.Identical = make([]differ.Pair[string, item, item], 0, len(desired))
	for key, want := range desired {
		switch have, ok := current[key]; {
		case !ok:
			r.Add = append(r.Add, differ.Item[string, item]{Key: key, Value: want})
		case have == want:
			r.Identical = append(r.Identical, differ.Pair[string, item, item]{Key: key, Current: have, Desired: want})
		default:
			r.Change = append(r.Change, differ.Pair[string, item, item]{Key: key, Current: have, Desired: want})
		}
	}
	for key, have := range current {
		if _, ok := desired[key]; !ok {
			r.Delete = append(r.Delete, differ.Item[string, item]{Key: key, Value: have})
		}
	}
	return r
}
