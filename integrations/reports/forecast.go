package reports

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/internal/upgrades"
	"github.com/qontract-go/reconcile/state"
)

// The defaults and the limit of a forecast.
const (
	DefaultForecastDays    = 14
	MaxForecastDays        = 90
	DefaultUpgradeDuration = 2 * time.Hour
)

// ForecastOptions steer [UpgradeForecast].
type ForecastOptions struct {
	FleetOptions
	// Integration, if set, is the only one of [Schedulers] to run forward.
	Integration string
	// Days is how far to look ahead: [DefaultForecastDays] by default, and at most [MaxForecastDays].
	Days int
	// UpgradeDuration is how long an upgrade is taken to last. The default is [DefaultUpgradeDuration].
	UpgradeDuration time.Duration
}

// Forecast is the upgrades that are expected to start between two times.
type Forecast struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
	// Assumptions are sentences.
	Assumptions []string `json:"assumptions"`
	// Clusters are in the order of their first upgrades. Those with none come last.
	Clusters []ClusterForecast `json:"clusters"`
}

// ClusterForecast is what lies ahead of one cluster.
type ClusterForecast struct {
	// Integration is the one of [Schedulers] that upgrades the cluster.
	Integration  string `json:"integration"`
	Organization string `json:"ocm"`
	Environment  string `json:"environment"`
	Cluster      string `json:"cluster"`
	// Version is the one that runs now.
	Version  string            `json:"version"`
	Upgrades []ExpectedUpgrade `json:"upgrades"`
	// WaitsFor is all that keeps the scheduler from booking an upgrade now.
	WaitsFor []string `json:"waits_for"`
}

// ExpectedUpgrade is an upgrade of a cluster or, with HyperShift, its control plane or one node pool.
type ExpectedUpgrade struct {
	Version  string    `json:"version"`
	NodePool string    `json:"node_pool,omitzero"`
	Start    time.Time `json:"start"`
	End      time.Time `json:"end"`
}

// UpgradeForecast reads the fleets as the schedulers do, and runs their decisions forward in memory.
// It is nil only if nothing could be read.
func UpgradeForecast(ctx context.Context, env integrations.Env, opts ForecastOptions) (*Forecast, error) {
	days, duration := cmp.Or(opts.Days, DefaultForecastDays), cmp.Or(opts.UpgradeDuration, DefaultUpgradeDuration)
	switch {
	case days < 0 || days > MaxForecastDays:
		return nil, reconcile.Errorf(reconcile.ErrInvalid, "a forecast covers 1 to %d days, not %d", MaxForecastDays, days)
	case duration < 0:
		return nil, reconcile.Errorf(reconcile.ErrInvalid, "an upgrade cannot last %s", duration)
	}
	commands := Schedulers()
	if opts.Integration != "" {
		commands = []string{opts.Integration}
	}
	now := time.Now().UTC().Truncate(time.Second)
	if env.Now != nil {
		now = env.Now().UTC()
	}
	env.Now = func() time.Time { return now }
	if env.Source != nil {
		data, err := env.Source.Open(ctx)
		if err != nil {
			return nil, err
		}
		env.Source = data
	}

	forecast := &Forecast{From: now, Until: now.AddDate(0, 0, days), Assumptions: assumptions(duration), Clusters: []ClusterForecast{}}
	var all []*upgrades.Fleet
	for _, command := range commands {
		fleets, err := opts.fleets(ctx, env, command)
		if err != nil {
			return nil, err
		}
		s := newSimulation(ctx, state.New(env.State, command), fleets, duration)
		if err := s.run(ctx, now, forecast.Until); err != nil {
			return nil, err
		}
		forecast.Clusters, all = append(forecast.Clusters, s.rows(command)...), append(all, fleets...)
	}
	first := func(c ClusterForecast) time.Time {
		if len(c.Upgrades) == 0 {
			return forecast.Until.Add(time.Second)
		}
		return c.Upgrades[0].Start
	}
	slices.SortStableFunc(forecast.Clusters, func(a, b ClusterForecast) int {
		return cmp.Or(first(a).Compare(first(b)), strings.Compare(a.Organization, b.Organization), strings.Compare(a.Cluster, b.Cluster))
	})
	return forecast, troubles(all)
}

func assumptions(duration time.Duration) []string {
	return []string{
		"No new versions appear, no channel is switched, and the versions on offer stay on offer after an upgrade.",
		fmt.Sprintf("Every upgrade succeeds and takes %g minutes, that of a node pool too.", duration.Minutes()),
		"Policies, gate agreements and cluster health stay as they are.",
		"Organizations outside the forecast add no soak days.",
		fmt.Sprintf("The scheduler runs every %g minutes.", interval.Minutes()),
	}
}
