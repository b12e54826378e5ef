package fleetgen_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/qontract-go/reconcile/internal/fleetgen"
	"github.com/qontract-go/reconcile/internal/parallel"
	"github.com/qontract-go/reconcile/internal/testenv"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
)

const (
	fleetSize = 1000
	inFlight  = 10
	latency   = 20 * time.Millisecond
)

// BenchmarkDryRun measures a whole process, from its start to its exit, beside a bare client that
// sends the same requests and does nothing with the answers.
func BenchmarkDryRun(b *testing.B) {
	fake := ocmtest.New()
	fleetgen.Seed(fake, fleetSize)
	fake.SetLatency(latency)
	server := httptest.NewServer(fake)
	defer server.Close()
	files := fleetgen.Files(fleetSize, server.URL)
	files["config.toml"] = fleetgen.Config
	checkout := testenv.WriteFiles(b, files)
	programs := b.TempDir()
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", programs,
		"../../examples/qontract-reconcile", "../../examples/single-integration").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}

	for _, c := range []struct {
		program, integration string
		actions              int
	}{
		{"single-integration", "ocm-groups", 200},
		{"qontract-reconcile", "ocm-groups", 200},
		{"qontract-reconcile", "ocm-machine-pools", 100},
		{"qontract-reconcile", "ocm-addons", 100},
	} {
		b.Run(c.program+"/"+c.integration, func(b *testing.B) {
			var ours, bare time.Duration
			var requests, peak int
			for b.Loop() {
				fake.ClearRequests()
				start := time.Now()
				log, resident := runProcess(b, filepath.Join(programs, c.program),
					"--config", filepath.Join(checkout, "config.toml"), "--data", checkout, "--dry-run", c.integration)
				ours += time.Since(start)
				if got := strings.Count(log, "] - ['"); got != c.actions {
					b.Fatalf("%d actions, want %d:\n%s", got, c.actions, log)
				}
				b.StopTimer()
				sent := fake.Requests()
				requests, peak = len(sent), max(peak, resident)
				bare += replay(b, server.URL, sent)
				b.StartTimer()
			}
			b.ReportMetric(float64(bare.Nanoseconds())/float64(b.N), "bare-ns/op")
			b.ReportMetric(float64(ours)/float64(bare), "x-bare")
			b.ReportMetric(float64(requests), "requests")
			b.ReportMetric(float64(peak)/1e6, "resident-MB")
		})
	}
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// runProcess returns the output and, on Linux, the peak resident bytes. The figure that wait gives
// would include this process's own, from before the exec.
func runProcess(b *testing.B, program string, args ...string) (log string, resident int) {
	var out strings.Builder
	cmd := exec.CommandContext(b.Context(), program, args...)
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	exited := make(chan error)
	go func() { exited <- cmd.Wait() }()
	for {
		select {
		case err := <-exited:
			if err != nil {
				b.Fatalf("%v: %s", err, &out)
			}
			return out.String(), resident
		case <-time.After(2 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			if match := highWaterMark.FindSubmatch(status); match != nil {
				kibibytes, _ := strconv.Atoi(string(match[1]))
				resident = kibibytes << 10
			}
		}
	}
}

// replay sends the token request, and then all the others at once as far as the limit allows.
func replay(b *testing.B, url string, requests []ocmtest.Request) time.Duration {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: inFlight}}
	defer client.CloseIdleConnections()
	send := func(_ int, r ocmtest.Request) {
		request, err := http.NewRequestWithContext(b.Context(), r.Method, url+r.Path+"?"+r.Query.Encode(), strings.NewReader(r.Body))
		if err != nil {
			b.Error(err)
			return
		}
		request.Header = r.Header
		reply, err := client.Do(request)
		if err != nil {
			b.Error(err)
			return
		}
		defer reply.Body.Close()
		if _, err := io.Copy(io.Discard, reply.Body); err != nil || reply.StatusCode != http.StatusOK {
			b.Errorf("%s: %s, %v", r.Path, reply.Status, err)
		}
	}
	start := time.Now()
	send(0, requests[0])
	parallel.Each(inFlight, requests[1:], send)
	return time.Since(start)
}
