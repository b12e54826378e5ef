package ocmupgradeschedulerorg_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/qontract-go/reconcile/integrations/kit/scheduler"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
)

// The simulation's versions, ascending, are known by their places in this list.
var releases = []struct {
	version string
	day     int
}{{"4.16.8", 0}, {"4.16.9", 0}, {"4.16.10", 5}, {"4.16.11", 9}, {"4.17.1", 16}}

const (
	blockedForAll  = 2
	blockedForSome = 3
	gatedRelease   = 4
	agreementDay   = 20

	// limitedSector lets limit clusters hold its one mutex.
	limitedSector, limit = 2, 15
)

// simulated is a cluster as it truly is. The simulation judges by this, and not by the scheduler's history.
type simulated struct {
	*ocmtest.Cluster
	name, workload, mutex string
	sector, soakDays      int
	hour                  int
	picky, agreed         bool

	release int
	pools   map[string]int // with HyperShift
	upgrade *underWay
}

type underWay struct {
	policies ocmtest.Collection[ocm.UpgradePolicy]
	id, pool string
	release  int
	end      time.Time
}

type simulation struct {
	*world
	random   *rand.Rand
	clusters []*simulated
	ran      map[string]time.Duration // by version and workload
	peak     int
	upgrades int
}

// TestSixtyDaysOfAFleet lets the command upgrade a fleet while releases come out and upgrades take
// their time. Every policy that it creates is checked against the rules.
func TestSixtyDaysOfAFleet(t *testing.T) {
	size := 200
	if testing.Short() {
		size = 40
	}
	synctest.Test(t, func(t *testing.T) {
		s := newSimulation(t, size)
		s.Advance(12 * time.Hour) // to midnight
		for hour := range 60 * 24 {
			s.passAnHour(hour)
			// The command runs an hour before each of the day's windows.
			if slices.Contains([]int{8, 12, 16}, s.Now.Hour()) {
				s.Run()
				s.judgeNewPolicies()
			}
			if t.Failed() {
				t.FailNow()
			}
		}
		for _, c := range s.clusters {
			if c.release != gatedRelease || c.upgrade != nil || c.pools != nil && min(c.pools["a"], c.pools["b"]) != gatedRelease {
				t.Errorf("%s ends on %s, with pools at %v", c.name, releases[c.release].version, c.pools)
			}
		}
		if !testing.Short() && s.peak != limit {
			t.Errorf("the sector's limit was never put to the test: at most %d upgraded at once", s.peak)
		}
		t.Logf("%d upgrades", s.upgrades)
	})
}

func newSimulation(t *testing.T, size int) *simulation {
	s := &simulation{world: newWorld(t), random: rand.New(rand.NewPCG(2026, 6)), ran: map[string]time.Duration{}}
	s.OCM.VersionGates().Put(ocm.VersionGate{ID: "gate", Label: scheduler.GateOCP, Minor: "4.17"})
	yaml := fmt.Sprintf("blockedVersions: ['^4\\.16\\.10$']\nsectors:\n- {name: s0}\n- {name: s1, dependencies: [{name: s0}]}\n"+
		"- {name: s2, dependencies: [{name: s1}], maxParallelUpgrades: '%d'}\n- {name: s3, dependencies: [{name: s2}]}\nupgradePolicyClusters:\n", limit)
	for i := range size {
		c := &simulated{name: fmt.Sprint("c", i), sector: i % 4, workload: []string{"web", "db"}[i/4%2], hour: 9 + 4*s.random.IntN(3), picky: s.random.IntN(10) == 0}
		c.soakDays, c.mutex = c.sector*s.random.IntN(15), fmt.Sprint("team", i/3)
		if i >= 8 && c.sector == 0 {
			c.soakDays = s.random.IntN(3) // the first two of each workload go first
		}
		if c.sector == 1 {
			c.workload = "web" // so that db has to look through this sector
		}
		if c.sector == limitedSector {
			c.mutex = "shared"
		}
		c.Cluster = s.Cluster("acme", c.name, runs(releases[0].version))
		if s.random.IntN(10) == 0 {
			c.pools = map[string]int{"a": 0, "b": 0}
			c.Update(hosted)
			c.NodePools().Put(pool("a", releases[0].version), pool("b", releases[0].version))
		}
		blocks := ""
		if c.picky {
			blocks = releases[blockedForSome].version
		}
		yaml += fmt.Sprintf("- {name: %s, upgradePolicy: {workloads: [%s], schedule: '0 %d * * 1-6', conditions: {soakDays: %d, sector: s%d, mutexes: [%s], blockedVersions: [%s]}}}\n",
			c.name, c.workload, c.hour, c.soakDays, c.sector, c.mutex, blocks)
		s.clusters = append(s.clusters, c)
	}
	s.Organization("acme", yaml)
	return s
}

// passAnHour lets clusters run, upgrades finish, releases come out and owners agree to the gate.
func (s *simulation) passAnHour(hour int) {
	s.Advance(time.Hour)
	s.OCM.ClearRequests()
	for _, c := range s.clusters {
		s.ran[fmt.Sprint(c.release, c.workload)] += time.Hour
		u := c.upgrade
		finished := u != nil && !u.end.After(s.Now)
		if finished {
			u.policies.Delete(u.id)
			if c.upgrade = nil; u.pool == "" {
				c.release = u.release
			} else {
				c.pools[u.pool] = u.release
				c.NodePools().Put(pool(u.pool, releases[u.release].version))
			}
		}
		if finished || hour%24 == 0 {
			var offers []string
			for _, r := range releases[c.release+1:] {
				if r.day <= hour/24 {
					offers = append(offers, r.version)
				}
			}
			c.Update(runs(releases[c.release].version, offers...))
		}
		if !c.agreed && hour/24 >= agreementDay && s.random.IntN(12) == 0 {
			c.agreed = true
			c.GateAgreements().Put(ocm.GateAgreement{Gate: ocm.Ref{ID: "gate"}})
		}
	}
}

func (s *simulation) judgeNewPolicies() {
	holders := map[string][]string{}
	for _, c := range s.clusters {
		places := map[string]ocmtest.Collection[ocm.UpgradePolicy]{"": c.UpgradePolicies()}
		for id := range c.pools {
			places[""], places[id] = c.ControlPlaneUpgradePolicies(), c.NodePoolUpgradePolicies(id)
		}
		for id, policies := range places {
			for _, policy := range policies.List() {
				holders[c.mutex] = append(holders[c.mutex], c.name)
				if c.upgrade != nil && c.upgrade.id == policy.ID {
					continue
				}
				release := 0
				for releases[release].version != policy.Version {
					release++
				}
				if broken := s.brokenRule(c, id, release, policy.NextRun); broken != "" {
					s.Errorf("%s: %s %s to %s breaks the rule of %s", s.Now, c.name, id, policy.Version, broken)
				}
				c.upgrade = &underWay{policies, policy.ID, id, release, policy.NextRun.Add(time.Duration(1+s.random.IntN(6)) * time.Hour)}
				s.upgrades++
			}
		}
	}
	s.peak = max(s.peak, len(holders["shared"]))
	for mutex, names := range holders {
		if len(names) > limit || len(names) > 1 && mutex != "shared" {
			s.Errorf("%s: %s hold the mutex %s at once", s.Now, strings.Join(names, ", "), mutex)
		}
	}
}

func (s *simulation) brokenRule(c *simulated, pool string, release int, at time.Time) string {
	switch {
	case c.upgrade != nil:
		return "one upgrade at a time"
	case pool != "" && release != c.release:
		return "pools following the control plane"
	case pool != "":
		return ""
	case c.pools != nil && min(c.pools["a"], c.pools["b"]) < c.release:
		return "pools catching up first"
	case release == blockedForAll || release == blockedForSome && c.picky:
		return "blocked versions"
	case release == gatedRelease && !c.agreed:
		return "gates"
	case s.ran[fmt.Sprint(release, c.workload)] < time.Duration(c.soakDays)*24*time.Hour:
		return "soak days"
	case at.Hour() != c.hour || at.Minute() != 0 || at.Weekday() == time.Sunday:
		return "windows"
	case slices.ContainsFunc(s.clusters, func(other *simulated) bool {
		return other.sector < c.sector && other.workload == c.workload && other.release < release
	}):
		return "sectors"
	}
	return ""
}
