package digest_test

import (
	"flag"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/qontract-go/reconcile/internal/digest"
	"github.com/qontract-go/reconcile/secretreader"
)

type record struct {
	name, note string
	on         *bool
	labels     map[string]string
	items      []string
	free       any
}

// The alphabet is small, so that equal and nearly equal records are common.
func drawRecord(t *rapid.T) record {
	text := rapid.SampledFrom([]string{"", "a", "aa", "\x00", "\x01a"})
	return record{
		name: text.Draw(t, "name"), note: text.Draw(t, "note"), on: rapid.Ptr(rapid.Bool(), true).Draw(t, "on"),
		labels: rapid.OneOf(rapid.Just[map[string]string](nil), rapid.MapOfN(text, text, 0, 3)).Draw(t, "labels"),
		items:  rapid.OneOf(rapid.Just[[]string](nil), rapid.SliceOfN(text, 0, 3)).Draw(t, "items"),
		free:   rapid.SampledFrom([]any{nil, 1, uint(2), 1.0, "1", true, []any{}, map[string]any{}}).Draw(t, "free"),
	}
}

func TestAgreesWithDeepEqual(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	rapid.Check(t, func(t *rapid.T) {
		a, other := drawRecord(t), drawRecord(t)
		b := a
		switch rapid.IntRange(0, 4).Draw(t, "field") {
		case 0:
			b.name, b.note = other.name, other.note
		case 1:
			b.on = other.on
		case 2:
			b.labels = other.labels
		case 3:
			b.items = other.items
		case 4:
			b.free = other.free
		}
		first, errA := digest.Of(a)
		second, errB := digest.Of(b)
		if errA != nil || errB != nil || (first == second) != reflect.DeepEqual(a, b) {
			t.Fatalf("%#v gives %s, %v\n%#v gives %s, %v", a, first, errA, b, second, errB)
		}
	})
}

func TestSeesInsideOpaqueValues(t *testing.T) {
	type held struct {
		secret secretreader.Value
		at     time.Time
	}
	seen := map[string]bool{}
	for _, value := range []held{{}, {secret: secretreader.NewValue("a")}, {secret: secretreader.NewValue("b")}, {at: time.Unix(1, 0)}, {at: time.Unix(2, 0)}} {
		sum, err := digest.Of(value)
		if err != nil || seen[sum] {
			t.Errorf("%v gives %s again, or %v", value, sum, err)
		}
		seen[sum] = true
	}
}

type node struct{ left, right *node }

func TestReadsSharedValuesOnce(t *testing.T) {
	var top *node
	for range 100 { // 2^100 paths
		top = &node{top, top}
	}
	if _, err := digest.Of(top); err != nil {
		t.Error(err)
	}
}

func TestRefusesWhatIsNotData(t *testing.T) {
	cycle := &node{}
	cycle.left = cycle
	for want, value := range map[string]any{"refers to itself": cycle, "func() is not plain data": []func(){func() {}}} {
		if _, err := digest.Of(value); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
