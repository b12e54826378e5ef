//go:build unix

package lease_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/cli/lease"
	"github.com/qontract-go/reconcile/integrations/cli/loop"
	"github.com/qontract-go/reconcile/integrations/ocmgroups"
	"github.com/qontract-go/reconcile/internal/fleetgen"
	"github.com/qontract-go/reconcile/internal/testenv"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
)

// TestMain lets the test binary stand for run-integration.
func TestMain(m *testing.M) {
	if os.Getenv("AS_RUN_INTEGRATION") != "" {
		os.Exit(loop.Program{App: cli.App{Commands: []cli.Command{{Name: ocmgroups.Name, Setup: cli.Simple(ocmgroups.New)}}}, Elect: lease.FromEnviron}.Main())
	}
	m.Run()
}

// fleet has 60 clusters, six of them drifted.
type fleet struct {
	*testing.T
	dir string
	ocm *ocmtest.Server
	// Once gated, a request to add a member is announced on entered and waits for release.
	gated            atomic.Bool
	entered, release chan struct{}
}

func newFleet(t *testing.T) *fleet {
	f := &fleet{T: t, ocm: ocmtest.New(), entered: make(chan struct{}, 100), release: make(chan struct{})}
	fleetgen.Seed(f.ocm, 60)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f.gated.Load() && r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/users") {
			f.entered <- struct{}{}
			<-f.release
		}
		f.ocm.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	files := fleetgen.Files(60, server.URL)
	files["config.toml"] = fleetgen.Config
	f.dir = testenv.WriteFiles(t, files)
	return f
}

type process struct {
	*exec.Cmd
	mu  sync.Mutex
	out bytes.Buffer
}

func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.out.Write(text)
}

func (p *process) log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.out.String()
}

func (p *process) actions() []string { return regexp.MustCompile(`\['.*`).FindAllString(p.log(), -1) }

func (f *fleet) start(variables ...string) *process {
	p := &process{Cmd: exec.CommandContext(f.Context(), os.Args[0])}
	p.Stdout, p.Stderr = p, p
	p.Env = append([]string{
		"AS_RUN_INTEGRATION=1", "INTEGRATION_NAME=ocm-groups", "PROMETHEUS_HOST=127.0.0.1", "PROMETHEUS_PORT=0", "SLEEP_DURATION_SECS=1",
		"CONFIG=" + filepath.Join(f.dir, "config.toml"), "QONTRACT_DATA=" + f.dir, "AWS_EC2_METADATA_DISABLED=true",
	}, variables...)
	if err := p.Start(); err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = p.Wait() })
	return p
}

func (f *fleet) wait(p *process) {
	f.Helper()
	if err := p.Wait(); err != nil {
		f.Fatalf("%v\n%s", err, p.log())
	}
}

func (f *fleet) await(p *process, text string) {
	f.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !strings.Contains(p.log(), text); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("no %q in\n%s", text, p.log())
		}
	}
}

// requests lists those for single clusters, in order.
func (f *fleet) requests() (lines []string) {
	for _, r := range f.ocm.Requests() {
		if strings.Contains(r.Path, "/groups") {
			lines = append(lines, r.Method+" "+r.Path+" "+r.Body)
		}
	}
	slices.Sort(lines)
	return lines
}

func TestThreeShardsDoExactlyTheWorkOfOne(t *testing.T) {
	whole, split := newFleet(t), newFleet(t)
	one := whole.start("RUN_ONCE=true")
	var shards []*process
	for _, id := range []string{"0", "1", "2"} {
		shards = append(shards, split.start("RUN_ONCE=true", "SHARDS=3", "SHARD_ID="+id))
	}
	whole.wait(one)
	for _, shard := range shards {
		if split.wait(shard); len(shard.actions()) == len(one.actions()) {
			t.Errorf("one shard did it all:\n%s", shard.log())
		}
	}
	if want, got := whole.requests(), split.requests(); len(whole.ocm.Writes()) != 12 || !slices.Equal(got, want) {
		t.Errorf("the shards sent\n%s\nand one process\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestSIGTERMLetsTheWriteInFlightFinish(t *testing.T) {
	f := newFleet(t)
	f.gated.Store(true)
	p := f.start("INTEGRATION_EXTRA_ARGS=--thread-pool-size 1", "LOG_LEVEL=DEBUG")
	<-f.entered
	if err := p.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	f.await(p, "stopping")
	close(f.release)
	f.wait(p)
	if members := f.ocm.Cluster("cluster-00009").GroupUsers(ocm.GroupDedicatedAdmins); len(f.ocm.Writes()) != 1 || len(members) != 6 || strings.Count(p.log(), "skipped: ") != 11 {
		t.Errorf("after %d writes got %v and\n%s", len(f.ocm.Writes()), members, p.log())
	}
}

func testReplicas(t *testing.T, kube *testenv.Kube) {
	f := newFleet(t)
	replica := func(name string, variables ...string) *process {
		return f.start(append([]string{"LEADER_ELECTION=true", "KUBECONFIG=" + kube.Kubeconfig, fmt.Sprint("LEASE_DURATION_SECS=", expiring.Seconds()), "HOSTNAME=" + name}, variables...)...)
	}
	drift := func(user string) {
		f.ocm.Cluster("cluster-00001").SetGroup(ocm.GroupClusterAdmins, "user-0000-0", "user-0000-1", user)
	}

	dry := replica("dry", "DRY_RUN=--dry-run")
	f.await(dry, "cluster-00059")
	first := replica("first")
	f.await(first, "holding the lease default/qontract-reconcile-ocm-groups-0-1")
	second := replica("second")
	f.await(second, "standing by, since first_")
	drift("one")
	f.await(first, "'one']")
	if len(second.actions()) > 0 || strings.Contains(dry.log(), "lease") {
		t.Fatalf("the second replica logged\n%s\nand the dry run\n%s", second.log(), dry.log())
	}

	_ = first.Process.Kill()
	_ = first.Wait()
	drift("two")
	f.await(second, "'two']")

	third := replica("third")
	f.await(third, "standing by, since second_")
	_ = second.Process.Signal(syscall.SIGTERM)
	f.wait(second)
	drift("three")
	f.await(third, "'three']")
}
