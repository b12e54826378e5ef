package fleetgen_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/qontract-go/reconcile/internal/fleetgen"
	"github.com/qontract-go/reconcile/internal/testenv"
	"github.com/qontract-go/reconcile/oc/octest"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
)

// BenchmarkGrowth measures a whole process on 10,000 clusters and on 1,000, in turns, against
// services that answer at once. Each ratio should stay under 11.
func BenchmarkGrowth(b *testing.B) {
	program := filepath.Join(build(b, "qontract-reconcile"), "qontract-reconcile")
	for _, c := range []struct {
		name      string
		validated bool
		fleet     func(clusters int, url string) (map[string]string, http.Handler)
		args      []string
	}{
		{"ocm-groups/dry-run", false, ocmFleet, []string{"--dry-run", "ocm-groups"}},
		{"ocm-groups/live", true, ocmFleet, []string{"ocm-groups"}},
		{"openshift-groups/dry-run", false, openShiftFleet, []string{"--dry-run", "openshift-groups"}},
	} {
		b.Run(caseName(c.name, c.validated), func(b *testing.B) {
			prepare := func(clusters int) func() cost {
				var service recording
				server := httptest.NewServer(&service)
				b.Cleanup(server.Close)
				files, fake := c.fleet(clusters, server.URL)
				args := append(sourceFlags(b, testenv.WriteFiles(b, files), c.validated), c.args...)
				run := func() cost { return runProcess(b, clusters/5, program, args...) }
				service.fake.Store(&fake)
				run()
				service.fake.Store(nil)
				return run
			}
			runSmall, runLarge := prepare(fleetSize), prepare(10*fleetSize)
			runtime.GC() // of the fakes
			var small, large cost
			for b.Loop() {
				small.add(runSmall())
				large.add(runLarge())
				small.add(runSmall())
			}
			b.ReportMetric(0, "ns/op")
			report := func(unit string, measure func(cost) float64) {
				b.ReportMetric(measure(small), unit+"/1000")
				b.ReportMetric(measure(large), unit+"/10000")
				b.ReportMetric(measure(large)/measure(small), unit+"/ratio")
			}
			report("wall-s", func(c cost) float64 { return c.wall.Seconds() / float64(c.runs) })
			report("cpu-s", func(c cost) float64 { return c.cpu.Seconds() / float64(c.runs) })
			report("resident-MB", func(c cost) float64 { return float64(c.resident) / 1e6 })
		})
	}
}

const vaultMounts = "/v1/sys/internal/ui/mounts/"

// recording keeps a fake's answers, and gives them again once the fake is gone. A request then costs
// one look-up at any size of fleet, while a fake searches all its clusters for each page. A live run
// finds the same drift each time, too.
type recording struct {
	fake    atomic.Pointer[http.Handler]
	answers sync.Map
}

func (s *recording) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	key := [3]string{r.Method, r.RequestURI, string(body)}
	if strings.HasPrefix(r.RequestURI, vaultMounts) {
		key[1] = vaultMounts // it is asked about whichever secret comes first
	}
	if fake := s.fake.Load(); fake != nil {
		r.Body = io.NopCloser(bytes.NewReader(body))
		answer := httptest.NewRecorder()
		(*fake).ServeHTTP(answer, r)
		s.answers.Store(key, answer)
	}
	found, ok := s.answers.Load(key)
	if !ok {
		http.Error(w, "the first run did not send this request", http.StatusBadRequest)
		return
	}
	answer := found.(*httptest.ResponseRecorder)
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Bytes()) //nolint:gosec // No browser reads it.
}

func ocmFleet(clusters int, url string) (map[string]string, http.Handler) {
	fake := ocmtest.New()
	fleetgen.Seed(fake, clusters)
	files := fleetgen.Files(clusters, url)
	files["config.toml"] = fleetgen.Config
	return files, fake
}

var serverURL = regexp.MustCompile(`serverUrl: .*`)

// openShiftFleet is the same fleet without OCM, so that the groups are on the clusters. Each cluster
// has its own path under url, and its own secret in a Vault there.
func openShiftFleet(clusters int, url string) (map[string]string, http.Handler) {
	const settings = "data/app-interface/settings.yml"
	files := fleetgen.Files(clusters, url)
	files[settings] = strings.Replace(files[settings], "vault: false", "vault: true", 1)
	files["config.toml"] = fmt.Sprintf("[vault]\nserver = %q\ntoken = \"fleet-token\"\n", url)
	fakes := map[string]*octest.Cluster{}
	for i := range clusters {
		name := fleetgen.ClusterName(i)
		file := "data/clusters/" + name + "/cluster.yml"
		files[file] = strings.Replace(files[file], "ocm:\n  $ref: /ocm/fleet.yml\n", "", 1)
		files[file] = serverURL.ReplaceAllLiteralString(files[file], "serverUrl: "+url+"/api/"+name)
		fakes[name] = octest.New(name)
		for _, group := range []string{ocm.GroupDedicatedAdmins, ocm.GroupClusterAdmins} {
			fakes[name].Put("", fmt.Sprintf("{apiVersion: user.openshift.io/v1, kind: Group, metadata: {name: %s}, users: [%s]}",
				group, strings.Join(fleetgen.LiveMembers(i, group), ", ")))
		}
	}

	mux := http.NewServeMux()
	mux.HandleFunc("/api/{cluster}/", func(w http.ResponseWriter, r *http.Request) {
		http.StripPrefix("/api/"+r.PathValue("cluster"), fakes[r.PathValue("cluster")]).ServeHTTP(w, r)
	})
	mux.HandleFunc("/v1/auth/token/lookup-self", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"data": {"ttl": 0}}`) })
	mux.HandleFunc(vaultMounts, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data": {"path": "clusters/", "type": "kv"}}`)
	})
	mux.HandleFunc("/v1/clusters/{cluster}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"data": {"server": %q, "token": %q}}`, url+"/api/"+r.PathValue("cluster"), octest.Token) //nolint:gosec // No browser reads it.
	})
	return files, mux
}
