package scheduler_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/qontract-go/reconcile/integrations/kit/scheduler"
)

// largeFleet has a chain of 20 sectors, half with a limit, a mutex for every ten clusters and one
// that a tenth of the fleet shares. Names come in random order. Each cluster runs one of so many
// workloads, besides one that all run.
func largeFleet(size, kinds int) (scheduler.Fleet, scheduler.History) {
	random := rand.New(rand.NewPCG(1, 2))
	fleet := scheduler.Fleet{BlockedVersions: []string{`-rc\.`, `^4\.16\.13$`}, Gates: []scheduler.Gate{{ID: "g", Label: scheduler.GateOCP, Minor: "4.17"}}}
	const sectors = 20
	for i := range sectors {
		sector := scheduler.Sector{Name: fmt.Sprint("sector-", i)}
		if i > 0 {
			sector.Dependencies = []string{fmt.Sprint("sector-", i-1)}
		}
		if i%2 == 0 {
			sector.MaxParallelUpgrades = "25%"
		}
		fleet.Sectors = append(fleet.Sectors, sector)
	}
	for range size {
		sector := random.IntN(sectors)
		patch := 14 - sector/2 - random.IntN(2)
		c := cluster(fmt.Sprintf("cluster-%08x", random.Uint32()),
			runs(fmt.Sprint("4.16.", patch), fmt.Sprint("4.16.", patch+1), fmt.Sprint("4.16.", patch+2), fmt.Sprint("4.16.", patch+3), "4.17.1"),
			in(fmt.Sprint("sector-", sector)), soak(random.IntN(4)), cron(fmt.Sprintf("0 %d * * 1-4", 12+random.IntN(3))),
			workloads(fmt.Sprint("workload-", random.IntN(kinds)), "web"), mutexes(fmt.Sprint("team-", random.IntN(size/10))))
		if random.IntN(10) == 0 {
			c.Policy.Mutexes = append(c.Policy.Mutexes, "db")
		}
		fleet.Clusters = append(fleet.Clusters, c)
	}
	// The same cluster-days at either size, so that both fleets meet the same mix of rules.
	start := noon.Add(-1000 * 4 * time.Hour / time.Duration(size))
	return fleet, scheduler.History{}.CheckedIn(fleet.Clusters, start).CheckedIn(fleet.Clusters, noon)
}

// BenchmarkDecide alternates between the two sizes, so that both meet the same noise. The ratio
// should stay under 12.
func BenchmarkDecide(b *testing.B) {
	b.Run("shared policies", func(b *testing.B) { benchmarkDecide(b, 5) })
	b.Run("a policy each", func(b *testing.B) { benchmarkDecide(b, math.MaxInt32) })
}

func benchmarkDecide(b *testing.B, kinds int) {
	timer := func(size, times int) func() time.Duration {
		fleet, history := largeFleet(size, kinds)
		return func() time.Duration {
			start := time.Now()
			for range times {
				if _, err := scheduler.Decide(fleet, history, noon); err != nil {
					b.Fatal(err)
				}
			}
			return time.Since(start) / time.Duration(times)
		}
	}
	timeSmall, timeLarge := timer(1000, 10), timer(10000, 1)
	var small, large time.Duration
	for b.Loop() {
		small += timeSmall()
		large += timeLarge()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(small.Seconds()*1000/float64(b.N), "ms/1000-clusters")
	b.ReportMetric(large.Seconds()*1000/float64(b.N), "ms/10000-clusters")
	b.ReportMetric(float64(large)/float64(small), "ratio")
}
