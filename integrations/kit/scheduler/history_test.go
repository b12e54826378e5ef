package scheduler_test

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations/kit/scheduler"
)

const storedHistory = `{"check_in":"2026-03-03T11:00:00.250000Z",` +
	`"stats":{"min_version":"4.16.9","min_version_per_workload":{"web":"4.16.9"}},` +
	`"versions":{"4.16.9":{"workloads":{"web":{"reporting":["blue","green"],"soak_days":2.5}}}}}`

func load(t *testing.T, text string) (history scheduler.History) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &history); err != nil {
		t.Fatal(err)
	}
	return history
}

func wantStored(t *testing.T, history scheduler.History, want string) {
	t.Helper()
	if got, err := json.Marshal(history); err != nil || string(got) != want {
		t.Errorf("stored as %s, %v\nwant      %s", got, err, want)
	}
}

func wantSoak(t *testing.T, history scheduler.History, version, workload string, days float64, reporting ...string) {
	t.Helper()
	if diff := cmp.Diff(scheduler.Soak{Days: days, Reporting: reporting}, history.Versions[version].Workloads[workload]); diff != "" {
		t.Errorf("%s %s: %s", version, workload, diff)
	}
}

func TestTwoReportersAndANewcomerSixHoursOn(t *testing.T) {
	before := load(t, storedHistory)
	all := clusters{cluster("blue", runs("4.16.9"), workloads("web", "web")), cluster("green", runs("4.16.9")), cluster("red", runs("4.16.9"))}
	after := before.CheckedIn(all, before.CheckIn.Add(6*time.Hour))
	wantSoak(t, after, "4.16.9", "web", 3, "blue", "green", "red")
	wantStored(t, before, storedHistory)

	for _, again := range []time.Time{after.CheckIn, before.CheckIn} {
		if diff := cmp.Diff(after, after.CheckedIn(all, again)); diff != "" {
			t.Errorf("checking in again at %s: %s", again, diff)
		}
	}
}

func TestAMovedClusterStartsAtZeroAndKeepsItsOldDays(t *testing.T) {
	before := load(t, storedHistory)
	after := before.CheckedIn(clusters{cluster("blue", runs("4.16.10"))}, before.CheckIn.Add(24*time.Hour))
	wantSoak(t, after, "4.16.10", "web", 0, "blue")
	wantSoak(t, after, "4.16.9", "web", 2.5, "blue", "green")
	if after.Stats.MinVersion != "4.16.10" {
		t.Errorf("stats = %+v", after.Stats)
	}
}

func TestAnUnhealthyClusterAddsNoSoakTimeButCountsInStats(t *testing.T) {
	before := load(t, storedHistory)
	sick := cluster("blue", runs("4.16.9"))
	sick.Unhealthy = true
	after := before.CheckedIn(clusters{sick, cluster("red", runs("4.16.10"), workloads("web", "db"))}, before.CheckIn.Add(24*time.Hour))
	wantSoak(t, after, "4.16.9", "web", 2.5, "blue", "green")
	want := &scheduler.Stats{MinVersion: "4.16.9", MinVersionPerWorkload: map[string]string{"web": "4.16.9", "db": "4.16.10"}}
	if diff := cmp.Diff(want, after.Stats); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(want, after.CheckedIn(nil, after.CheckIn.Add(time.Hour)).Stats); diff != "" {
		t.Errorf("with no clusters: %s", diff)
	}
}

func TestInheritanceAddsOnlyOurWorkloads(t *testing.T) {
	own := soaked(map[string]float64{"4.16.9 web": 1})
	source := load(t, `{"stats":{"min_version":"4.16.9","min_version_per_workload":{"web":"4.16.10","db":"4.16.9"}},
		"versions":{"4.16.9":{"workloads":{"web":{"reporting":["red"],"soak_days":4.0},"db":{"reporting":["red"],"soak_days":9.0}}}}}`)
	source.Inherited = &scheduler.Stats{MinVersion: "4.1.0"}
	merged := own.Inherit("stage/b", source)
	wantSoak(t, merged, "4.16.9", "web", 5, "stage/b/red")
	wantSoak(t, merged, "4.16.9", "db", 0)
	wantStored(t, own, `{"versions":{"4.16.9":{"workloads":{"web":{"reporting":[],"soak_days":1}}}}}`)

	merged = merged.Inherit("stage/c", load(t, `{"stats":{"min_version":"4.16.2","min_version_per_workload":{"web":"4.16.2","db":"4.17.0"}}}`))
	want := &scheduler.Stats{MinVersion: "4.16.2", MinVersionPerWorkload: map[string]string{"web": "4.16.2", "db": "4.16.9"}}
	if diff := cmp.Diff(want, merged.Inherited); diff != "" {
		t.Error(diff)
	}
}

func TestStoredForms(t *testing.T) {
	wantStored(t, load(t, storedHistory), storedHistory)
	wantStored(t, load(t, `{"check_in":null,"stats":null}`), `{"versions":{}}`)
	for _, checkIn := range []string{"2026-03-03T11:00:00.25", "2026-03-03 11:00:00.250000", "2026-03-03 11:00:00.25+00:00", "2026-03-03T13:00:00.25+02:00"} {
		wantStored(t, load(t, `{"check_in":"`+checkIn+`"}`), `{"check_in":"2026-03-03T11:00:00.250000Z","versions":{}}`)
	}
	for _, text := range []string{`{"check_in":"yesterday"}`, `{"versions":[]}`} {
		if err := json.Unmarshal([]byte(text), new(scheduler.History)); !errors.Is(err, reconcile.ErrInvalid) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}
