//go:build unix

package lease_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/cli/lease"
	"github.com/qontract-go/reconcile/internal/testenv"
)

const leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases/"

// A stall of half a lease's duration ends a term. So a test that waits for a lease to expire has one
// that outlasts a loaded machine's stalls, and the others have the default.
const expiring = 20 * time.Second

// cable is a way to the server that can be cut.
type cable struct {
	http.RoundTripper
	cut atomic.Bool
	// reads counts those that found the lease.
	reads atomic.Int32
}

func (c *cable) RoundTrip(r *http.Request) (*http.Response, error) {
	if c.cut.Load() {
		<-r.Context().Done()
		return nil, errors.New("no answer")
	}
	reply, err := c.RoundTripper.RoundTrip(r)
	if err == nil && r.Method == http.MethodGet && reply.StatusCode == http.StatusOK {
		c.reads.Add(1)
	}
	return reply, err
}

// lead runs an elector beside the test.
func lead(ctx context.Context, t *testing.T, kube *testenv.Kube, name string, duration time.Duration, work func(lost <-chan struct{})) (_ *cable, wait func()) {
	line := &cable{RoundTripper: kube.HTTPClient.Transport}
	config := &rest.Config{Host: kube.URL, BearerToken: testenv.KubeAdminToken, Transport: line}
	elector, err := lease.New(config, lease.Options{Namespace: "default", Name: name, Duration: duration})
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() {
		if err := elector.Lead(ctx, work); err != nil {
			t.Error(err)
		}
	})
	return line, running.Wait
}

func TestOnARealServer(t *testing.T) {
	kube := testenv.Kubernetes(t)
	for name, test := range map[string]func(*testing.T, *testenv.Kube){
		"only one replica writes, and its end hands over": testReplicas,
		"a leader that is cut off stops first":            testPartition,
		"a leader stops once it sees its lease taken":     testTaken,
		"the lease outlasts a cancellation":               testDraining,
		"a late renewal does not spoil the release":       testLateRenewal,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, kube)
		})
	}
}

func testPartition(t *testing.T, kube *testenv.Kube) {
	var stopped atomic.Bool
	leading := make(chan struct{})
	line, first := lead(t.Context(), t, kube, "partition", expiring, func(lost <-chan struct{}) {
		close(leading)
		<-lost
		stopped.Store(true)
	})
	<-leading
	_, second := lead(t.Context(), t, kube, "partition", expiring, func(<-chan struct{}) {
		if !stopped.Load() {
			t.Error("both replicas lead")
		}
	})
	line.cut.Store(true)
	second()
	first()
}

func testTaken(t *testing.T, kube *testenv.Kube) {
	line, wait := lead(t.Context(), t, kube, "taken", 0, func(lost <-chan struct{}) {
		if _, err := kube.Send(t.Context(), http.MethodPatch, leases+"taken", `{"spec": {"holderIdentity": "other", "leaseDurationSeconds": 600}}`); err != nil {
			t.Error(err)
			return
		}
		<-lost
	})
	wait()
	if reads := line.reads.Load(); reads != 1 {
		t.Errorf("the work was told after %d reads of the other's lease", reads)
	}
	if got := kube.Must(t, http.MethodGet, leases+"taken", ""); !strings.Contains(got, `"holderIdentity":"other"`) {
		t.Errorf("the other's lease was released: %s", got)
	}
}

func testDraining(t *testing.T, kube *testenv.Kube) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, wait := lead(ctx, t, kube, "draining", 0, func(lost <-chan struct{}) {
		cancel()
		for seen := map[string]bool{}; len(seen) < 3; time.Sleep(50 * time.Millisecond) {
			select {
			case <-lost:
				t.Error("the lease was dropped under the work")
				return
			default:
				renewed, _ := kube.Send(t.Context(), http.MethodGet, leases+"draining", "")
				seen[renewed] = true
			}
		}
	})
	wait()
	if got := kube.Must(t, http.MethodGet, leases+"draining", ""); !strings.Contains(got, `"holderIdentity":""`) {
		t.Errorf("the lease was not released: %s", got)
	}
}

// overtaken renews the lease just before the first write that releases it.
type overtaken struct {
	http.RoundTripper
	renew func()
}

func (o overtaken) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodPut && r.GetBody != nil {
		body, _ := r.GetBody()
		if text, _ := io.ReadAll(body); !strings.Contains(string(text), "replica_") {
			o.renew()
		}
	}
	return o.RoundTripper.RoundTrip(r)
}

func testLateRenewal(t *testing.T, kube *testenv.Kube) {
	renewed := false
	renew := sync.OnceFunc(func() {
		kube.Must(t, http.MethodPatch, leases+"late", `{"spec": {"renewTime": "2099-01-01T00:00:00.000000Z"}}`)
		renewed = true
	})
	config := &rest.Config{Host: kube.URL, BearerToken: testenv.KubeAdminToken, Transport: overtaken{kube.HTTPClient.Transport, renew}}
	elector, err := lease.New(config, lease.Options{Namespace: "default", Name: "late"})
	if err == nil {
		err = elector.Lead(t.Context(), func(<-chan struct{}) {})
	}
	if got := kube.Must(t, http.MethodGet, leases+"late", ""); err != nil || !renewed || !strings.Contains(got, `"holderIdentity":""`) {
		t.Errorf("got %v, renewed %t, and %s", err, renewed, got)
	}
}

func TestVariables(t *testing.T) {
	kubeconfig := "KUBECONFIG=" + testenv.WriteFiles(t, map[string]string{
		"config": "{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: 'https://api.test'}}]}",
	}) + "/config"
	for variable, want := range map[string]string{
		"HOSTNAME=pod": "", "LEASE_DURATION_SECS=2": "LEASE_DURATION_SECS", "LEASE_DURATION_SECS=1m": "LEASE_DURATION_SECS", "LEASE_NAME=A_b": "LEASE_NAME",
		"LEASE_NAMESPACE=a.b": "LEASE_NAMESPACE", "KUBECONFIG=": "needs KUBECONFIG", kubeconfig + "-absent": "KUBECONFIG: ",
	} {
		// The name is that of an organization's shard, which Kubernetes would refuse as it stands.
		_, err := lease.FromEnviron(cli.Environ{kubeconfig, variable}, "qontract-reconcile-demo-1AbC-0-1", nil)
		if (err != nil) != (want != "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", variable, err, want)
		}
	}
}
