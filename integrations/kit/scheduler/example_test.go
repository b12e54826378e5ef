package scheduler_test

import (
	"fmt"
	"time"

	"github.com/qontract-go/reconcile/integrations/kit/scheduler"
)

// What would happen on another day?
func ExampleDecide() {
	canary := scheduler.Policy{Workloads: []string{"web"}, Schedule: "0 13 * * 1-4"}
	careful := scheduler.Policy{Workloads: []string{"web"}, Schedule: "0 13 * * 1-4", SoakDays: 3, Mutexes: []string{"db"}}
	fleet := scheduler.Fleet{Clusters: []scheduler.Cluster{
		{ID: "1", Name: "blue", Version: "4.16.9", AvailableUpgrades: []string{"4.16.10"}, Policy: careful},
		{ID: "2", Name: "green", Version: "4.16.9", AvailableUpgrades: []string{"4.16.10"}, Policy: careful},
		{ID: "3", Name: "stage", Version: "4.16.10", Policy: canary},
	}}
	monday := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	history := scheduler.History{}.CheckedIn(fleet.Clusters, monday)

	for _, day := range []time.Time{monday.Add(36 * time.Hour), monday.Add(84 * time.Hour)} {
		decisions, err := scheduler.Decide(fleet, history.CheckedIn(fleet.Clusters, day), day)
		if err != nil {
			panic(err)
		}
		for _, d := range decisions[:2] {
			if d.Upgrade != nil {
				fmt.Println(day.Weekday(), d.Cluster, "upgrades to", d.Upgrade.Version, "at", d.Upgrade.NextRun.Format("15:04"))
			} else {
				fmt.Println(day.Weekday(), d.Cluster, "waits:", d.Reason())
			}
		}
	}
	// Output:
	// Tuesday blue waits: 4.16.10 has soaked 1.5 of 3 days
	// Tuesday green waits: 4.16.10 has soaked 1.5 of 3 days
	// Thursday blue upgrades to 4.16.10 at 13:00
	// Thursday green waits: mutex db is held by blue
}
