package ocm_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/testenv"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
)

type recordedFilter struct {
	Op, Key, Value string
	Values         []string
	Start, End     time.Time
	Args           []recordedFilter
}

func (r recordedFilter) build() ocm.Filter {
	var args []ocm.Filter
	for _, arg := range r.Args {
		args = append(args, arg.build())
	}
	return map[string]ocm.Filter{
		"eq": ocm.Eq(r.Key, r.Value), "in": ocm.In(r.Key, r.Values...), "like": ocm.Like(r.Key, r.Value),
		"between": ocm.And(ocm.Since(r.Key, r.Start), ocm.Until(r.Key, r.End)),
		"and":     ocm.And(args...), "or": ocm.Or(args...),
	}[r.Op]
}

func TestFiltersMatchUpstreamButForItsQuirks(t *testing.T) {
	var vectors []struct {
		Name, Search string
		Filter       recordedFilter
		Error        bool
		Quirk        string `json:"peer_quirk"`
	}
	check(t, json.Unmarshal(testenv.ReadReference(t, "vectors", "ocm-search.json"), &vectors))
	ours := map[string]string{
		"and-on-one-key-merges":  "name='wren-lab'",
		"likes-on-one-key-merge": "key like 'sre.%' and key like 'ops.%'",
		"empty-value-is-dropped": "",
		"like-is-not-escaped":    "display_name like 'o''%'",
	}
	for _, v := range vectors {
		want := v.Search
		if v.Quirk != "" {
			want = ours[v.Name]
		}
		got, err := v.Filter.build().Searches()
		if strings.Join(got, "\n") != want || (err != nil) != v.Error {
			t.Errorf("%s: got %q, %v; want %q", v.Name, got, err, want)
		}
	}
}

func ids(count int) []string {
	list := make([]string, count)
	for i := range list {
		list[i] = fmt.Sprintf("c%04d", i)
	}
	return list
}

func TestFilterText(t *testing.T) {
	noon := time.Date(2026, 3, 2, 13, 0, 0, 5, time.FixedZone("CET", 3600))
	for want, filter := range map[string]ocm.Filter{
		"name='o''hara'":    ocm.Eq("name", "o'hara"),
		"id in ('a','b')":   ocm.In("id", "b", "", "a"),
		"key like 'team.%'": ocm.Like("key", "team.%"),
		"a='1' and b='2'":   ocm.And(ocm.Eq("b", "2"), ocm.Everything(), ocm.Eq("a", "1")),
		"(a='1' or b='2')":  ocm.Or(ocm.Eq("b", "2"), ocm.In("c"), ocm.Eq("a", "1")),
		"a='2'":             ocm.And(ocm.In("a", "1", "2"), ocm.In("a", "2", "3")),

		"created_at >= '2026-03-02T12:00:00+00:00'": ocm.Since("created_at", noon),
	} {
		got, err := filter.Searches()
		check(t, err)
		equal(t, got, []string{want})
	}
}

func TestLongListsAreSplit(t *testing.T) {
	long := ocm.In("id", ids(250)...)
	for name, c := range map[string]struct {
		filter ocm.Filter
		want   int
	}{
		"alone":            {long, 3},
		"in a conjunction": {ocm.And(long, ocm.Managed()), 3},
		"in a disjunction": {ocm.And(ocm.Managed(), ocm.Or(long, ocm.In("name", ids(30)...))), 3},
		"two lists":        {ocm.And(long, ocm.In("name", ids(101)...)), 6},
	} {
		searches, err := c.filter.Searches()
		check(t, err)
		if len(searches) != c.want {
			t.Errorf("%s: %d searches, want %d", name, len(searches), c.want)
		}
	}
}

func TestBadFiltersAndEmptyValuesSendNothing(t *testing.T) {
	fake := fleet(1)
	for name, c := range map[string]struct {
		filter ocm.Filter
		want   error
	}{
		"zero":              {ocm.Filter{}, reconcile.ErrInvalid},
		"no conditions":     {ocm.And(), reconcile.ErrInvalid},
		"zero inside":       {ocm.And(ocm.Managed(), ocm.Filter{}), reconcile.ErrInvalid},
		"text for a key":    {ocm.Eq("id='' or name", "x"), reconcile.ErrInvalid},
		"too many requests": {ocm.And(ocm.In("a", ids(10_100)...), ocm.In("b", ids(10_100)...)), reconcile.ErrInvalid},
		"empty value":       {ocm.And(ocm.Managed(), ocm.Eq("name", "")), nil},
		"empty list":        {ocm.In("id"), nil},
		"contradiction":     {ocm.And(ocm.Eq("name", "a"), ocm.Eq("name", "b")), nil},
	} {
		got, err := ocm.Collect(fake.Client().Clusters(t.Context(), c.filter))
		if len(got) > 0 || !errors.Is(err, c.want) || len(fake.Requests()) > 0 {
			t.Errorf("%s: %d clusters, %d requests, error %v", name, len(got), len(fake.Requests()), err)
		}
	}
}

// A filter is drawn together with a plain Go function that says what it means.
type meaning struct {
	filter ocm.Filter
	holds  func(ocm.Cluster) bool
}

var awkward = []string{"a", "b", "o'hara", "''", "x' or name like '%", "a,b", "(and)", "é &+=#", "line\nbreak"}

func drawMeaning(t *rapid.T, depth int) meaning {
	kind := rapid.IntRange(0, 2+2*min(depth, 1)).Draw(t, "kind")
	switch kind {
	case 0, 1:
		values := rapid.SliceOfN(rapid.SampledFrom(append(awkward, "")), 0, 4).Draw(t, "values")
		values = append(values, ids(rapid.SampledFrom([]int{0, 0, 0, 99}).Draw(t, "padding"))...)
		if kind == 0 {
			return meaning{ocm.In("name", values...), func(c ocm.Cluster) bool { return slices.Contains(values, c.Name) }}
		}
		return meaning{ocm.In("region.id", values...), func(c ocm.Cluster) bool { return slices.Contains(values, c.Region.ID) }}
	case 2:
		prefix := rapid.SampledFrom([]string{"a", "o'", "'", "("}).Draw(t, "prefix")
		return meaning{ocm.Like("channel", prefix+"%"), func(c ocm.Cluster) bool { return strings.HasPrefix(c.Channel, prefix) }}
	}
	a, b := drawMeaning(t, depth-1), drawMeaning(t, depth-1)
	if kind == 3 {
		return meaning{ocm.And(a.filter, b.filter), func(c ocm.Cluster) bool { return a.holds(c) && b.holds(c) }}
	}
	return meaning{ocm.Or(a.filter, b.filter), func(c ocm.Cluster) bool { return a.holds(c) || b.holds(c) }}
}

func TestASearchFindsExactlyWhatItsFilterMeans(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		check(t, flag.Set("rapid.seed", "1"))
	}
	fake := ocmtest.New()
	var clusters []ocm.Cluster
	for i, name := range awkward {
		for j, region := range awkward {
			c := ocm.Cluster{ID: fmt.Sprint(i, "-", j), Name: name, Region: ocm.Ref{ID: region}, Channel: awkward[(i+j)%len(awkward)]}
			fake.AddCluster("org", c)
			clusters = append(clusters, c)
		}
	}
	client := fake.Client()
	rapid.Check(t, func(t *rapid.T) {
		m := drawMeaning(t, 3)
		var got, want []string
		for c, err := range client.Clusters(t.Context(), m.filter) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, c.ID)
		}
		for _, c := range clusters {
			if m.holds(c) {
				want = append(want, c.ID)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			searches, _ := m.filter.Searches()
			t.Fatalf("%q found %v, want %v", searches, got, want)
		}
	})
}
