package cli_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/ocmgroups"
	"github.com/qontract-go/reconcile/internal/fleetgen"
	"github.com/qontract-go/reconcile/internal/testenv"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
)

// BenchmarkEarlyExit times a whole command line on 1,000 clusters, beside opening the checkout once.
func BenchmarkEarlyExit(b *testing.B) {
	const size, user = 1000, "data/teams/team-0042/users/user-0042-1.yml"
	fake := ocmtest.New()
	fleetgen.Seed(fake, size)
	files := fleetgen.Files(size, "https://ocm.test")
	files["config.toml"] = fleetgen.Config
	older, unchanged := testenv.WriteFiles(b, files), testenv.WriteFiles(b, files)
	files[user] = strings.Replace(files[user], "- $ref: /teams/team-0042/roles/cluster-admins.yml\n", "", 1)
	changed := testenv.WriteFiles(b, files)
	app := cli.App{Commands: []cli.Command{{Name: ocmgroups.Name, Setup: cli.Simple(ocmgroups.New)}}, HTTPClient: fake.HTTPClient()}

	for _, c := range []struct {
		name, checkout string
		validated      bool
		clusters       int
	}{{"unchanged", unchanged, false, 0}, {"unchanged/with-schemas", unchanged, true, 0}, {"one-role-changed", changed, false, 10}} {
		b.Run(c.name, func(b *testing.B) {
			args := []string{"--config", filepath.Join(older, "config.toml"), "--data", c.checkout, "--dry-run",
				"--early-exit-compare-data", older, "--check-only-affected-shards", ocmgroups.Name}
			if c.validated {
				args = append(args, "--schemas", testenv.Reference(b, "schemas"))
			}
			var load time.Duration
			for b.Loop() {
				fake.ClearRequests()
				if code := app.Run(b.Context(), args); code != 0 {
					b.Fatalf("exit %d", code)
				}
				b.StopTimer()
				start := time.Now()
				if _, err := appinterface.Dir(c.checkout, appinterface.Options{}).Open(b.Context()); err != nil {
					b.Fatal(err)
				}
				load += time.Since(start)
				b.StartTimer()
			}
			requests := len(fake.Requests())
			read := (&desk{ocm: fake}).clustersRead()
			if len(read) != c.clusters || c.clusters == 0 && requests > 0 {
				b.Fatalf("%d requests read the clusters %v", requests, read)
			}
			b.ReportMetric(float64(load.Nanoseconds())/float64(b.N), "load-ns/op")
			b.ReportMetric(float64(b.Elapsed())/float64(load), "x-load")
			b.ReportMetric(float64(requests), "requests")
			b.ReportMetric(float64(len(read)), "clusters-read")
		})
	}
}
