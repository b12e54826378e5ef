package qontractcli_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations/cli/qontractcli"
	"github.com/qontract-go/reconcile/internal/fleetgen"
	"github.com/qontract-go/reconcile/internal/testenv"
)

const sample = "../../../examples/demo/sample"

func TestBadUsage(t *testing.T) {
	w := newWorld(t)
	for line, want := range map[string]string{
		"get":                            "name a report",
		"get clustrs":                    `there is no report "clustrs"; did you mean clusters?`,
		"gte":                            "unknown command",
		"get -o xml clusters":            "must be one of table, md, json, yaml",
		"get -s maybe clusters":          "must be true or false",
		"get clusters ":                  "name is empty",
		"get root-owner blue":            "received 1",
		"get upgrade-forecast --days 91": "90 or fewer",
		"get upgrade-forecast --days 0":  "1 or more",
		"get upgrade-forecast --upgrade-duration 0s": "more than zero",
		"--data= --config= get clusters":             "give --config, or --data",
		"--data= validate":                           "give --data",
	} {
		w.expect(line, 2, "2>"+want)
	}
}

func TestShellCompletion(t *testing.T) {
	w := newWorld(t)
	w.hosts = nil
	w.Edit("data/metal.yml", "name: metal", "name: $(metal)")
	w.expect("completion zsh", 0, "#compdef qontract-cli")
	w.expect("__complete get clusters -o ", 0, "table\nmd\njson\nyaml\n")
	w.expect("__complete get bot-login ", 0, "blue\ngreen\n:4")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestOutputThatIsLostFails(t *testing.T) {
	var stderr strings.Builder
	code := qontractcli.App{Stdout: fullDisk{}, Stderr: &stderr}.Run(t.Context(), []string{"--data", sample, "get", "clusters"})
	if code != 1 || !strings.Contains(stderr.String(), "no space left") {
		t.Errorf("exit %d: %s", code, &stderr)
	}
}

func TestValidateSaysWhatItLacks(t *testing.T) {
	w := newWorld(t)
	w.expect("validate", 1, "2>the checkout has no schemas/; give --schemas")
	w.expect("validate --data app.go", 1, "2>only a checkout")
	w.expect("validate --data nowhere", 1, "2>--data: stat nowhere")
}

func TestValidateListsEveryFaultAndReportsValidateFirst(t *testing.T) {
	w := newWorld(t)
	w.Files = map[string]string{
		"schemas/user-1.yml": "{type: object, additionalProperties: false, properties: {$schema: {}, roles: {}}}",
		"data/ines.yml":      "$schema: /user-1.yml\nroles: []",
	}
	w.checkSame(w.run("validate").code, 0)
	w.Edit("data/ines.yml", "roles", "role")
	w.Files["data/kofi.yml"] = "$schema: /usr-1.yml"
	w.expect("validate", 1, "data/ines.yml:2: role: unknown key; did you mean roles?\ndata/kofi.yml:1: $schema:")
	w.expect("get clusters", 1, "2>data/ines.yml:2", "!NAME")
}

func TestReferenceData(t *testing.T) {
	w, schemas := newWorld(t), testenv.Reference(t, "schemas")
	w.hosts = nil
	w.expect("--data "+testenv.Reference(t, "public-example")+" get clusters", 0, "-\nappint-ex-01\nappint-ex-02\n")
	w.expect("--data "+sample+" --schemas "+schemas+" validate", 0)
	got := w.run("--data " + testenv.Reference(t, "fleet") + " --schemas " + schemas + " validate")
	w.checkSame([]int{got.code, strings.Count(got.stdout, "\n"), strings.Count(got.stdout, "data/broken/")}, []int{1, 3, 3})
}

// BenchmarkThousandClusters takes turns with loading the same checkout, so that both meet the same noise.
func BenchmarkThousandClusters(b *testing.B) {
	dir := testenv.WriteFiles(b, fleetgen.Files(1000, "https://ocm.example.com"))
	measure := func(b *testing.B, args ...string) {
		var loading, running time.Duration
		for b.Loop() {
			start := time.Now()
			if _, err := appinterface.Dir(dir, appinterface.Options{}).Open(b.Context()); err != nil {
				b.Fatal(err)
			}
			loading += time.Since(start)
			start = time.Now()
			if code := (qontractcli.App{Stdout: io.Discard, Stderr: b.Output()}).Run(b.Context(), append(args, "--data", dir)); code != 0 {
				b.Fatal("exit", code)
			}
			running += time.Since(start)
		}
		b.ReportMetric(float64(running.Nanoseconds())/float64(b.N), "ns/op")
		b.ReportMetric(float64(loading.Nanoseconds())/float64(b.N), "load-ns/op")
		b.ReportMetric(running.Seconds()/loading.Seconds(), "x-load")
	}
	b.Run("get clusters", func(b *testing.B) { measure(b, "get", "clusters") })
	b.Run("get clusters/with-schemas", func(b *testing.B) { measure(b, "get", "clusters", "--schemas", testenv.Reference(b, "schemas")) })
	b.Run("validate", func(b *testing.B) { measure(b, "validate", "--schemas", testenv.Reference(b, "schemas")) })
}
