package ocmclusters_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations/internal/gitlab/gitlabtest"
	"github.com/qontract-go/reconcile/integrations/internal/ocmworld"
	"github.com/qontract-go/reconcile/integrations/kit/gateway"
	"github.com/qontract-go/reconcile/integrations/ocmclusters"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
)

const (
	title    = "[create_clusters_updates_mr] clusters updates"
	proposed = "open_merge_request merge-requests " + title
	patched  = "['update_cluster', 'blue']"
	blueFile = "data/clusters/blue.yml"
)

var toGitLab = ocmclusters.Options{MergeRequests: gateway.Options{GitLabProjectID: "sre/app-interface"}}

// addGitLab puts the checkout, as it is now, in a GitLab project.
func addGitLab(w *ocmworld.World) (*gitlabtest.Server, *gitlabtest.Project) {
	gitlab := gitlabtest.New()
	w.Files["data/gitlab.yml"] = gitlabtest.Datafile(gitlabtest.URL)
	gitlabtest.SetToken(w.Secrets)
	w.Reach(gitlabtest.URL, gitlab.HTTPClient())
	return gitlab, gitlab.AddProject("sre/app-interface", maps.Clone(w.Files))
}

func TestWriteBackChangesExactlyTheLinesConcerned(t *testing.T) {
	upgraded := func(c *ocm.Cluster) { c.Version.RawID = "4.16.10" }
	newVersion := []string{"version: 4.16.9 # follows OCM", "version: 4.16.10 # follows OCM"}
	onlyProposes := want{Applied: []string{proposed}}
	for name, c := range map[string]struct {
		edits []string
		live  func(*ocm.Cluster)
		want  want
		// lines are pairs of old and new text in the file.
		lines []string
	}{
		"declared 4.16.9, running 4.16.10": {nil, upgraded, onlyProposes, newVersion},
		"declared 4.16.10, running 4.16.9, which does not block the update": {
			edit(newVersion, "storage: 100", "storage: 600"), func(*ocm.Cluster) {},
			want{Applied: []string{patched}, Errors: []string{"blue.yml:17", "spec.version", "above the running 4.16.9"}}, nil,
		},
		"ready HyperShift without a console": {hosted, func(c *ocm.Cluster) { c.Console.URL = "" }, want{}, nil},
		"even after a forbidden change": {
			[]string{"us-east-1", "eu-west-1"}, upgraded, want{Applied: []string{proposed}, Errors: []string{"spec.region"}}, newVersion,
		},
		"addresses and ids": {
			[]string{"shard-1", "'old' # pinned"},
			func(c *ocm.Cluster) {
				c.ExternalID, c.API.URL, c.Console.URL = "uuid-2", "https://api.new.test:6443", "https://console-openshift-console.apps.new.test"
			},
			onlyProposes, []string{"uuid-1", "uuid-2", "'old' # pinned", "'shard-1' # pinned", "example.com", "new.test"},
		},
		"fields that the file lacks": {
			edit(uncreated, classic...),
			func(c *ocm.Cluster) {
				c.DisableUserWorkloadMonitoring, c.AWS.STS.OIDCEndpointURL = true, "https://oidc.test/1"
			},
			onlyProposes,
			[]string{"load_balancers: 4\n", "load_balancers: 4\n  disable_user_workload_monitoring: true\n  id: id-blue\n  oidc_endpoint_url: https://oidc.test/1\n"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, toGitLab)
			ready(w, "blue", c.edits...).Update(c.live)
			_, project := addGitLab(w)
			w.Expect(c.want)
			requests := project.MergeRequests()
			if len(requests) != min(len(c.lines), 1) {
				t.Fatalf("got the merge requests %+v", requests)
			}
			for _, request := range requests {
				got, want := project.Files(request.SourceBranch)[blueFile], strings.NewReplacer(c.lines...).Replace(w.Files[blueFile])
				if got != want {
					t.Errorf("got\n%s\nwant\n%s", got, want)
				}
			}
		})
	}
}

func TestOneMergeRequestHasAllClustersAndOutlastsARejectedUpdate(t *testing.T) {
	w := newWorld(t, toGitLab)
	ready(w, "blue", "4.16.9", "4.16.1", "storage: 100", "storage: 600")
	ready(w, "green", "  version: 4.16.9 # follows OCM\n", "")
	ready(w, "red")
	_, project := addGitLab(w)
	w.OCM.Inject(ocmtest.Fault{Method: http.MethodPatch, Status: http.StatusBadRequest, Body: "over quota"})
	w.Expect(want{Applied: []string{proposed}, Errors: []string{"over quota"}})

	request := project.MergeRequests()[0]
	commits := project.CommitMessages(request.SourceBranch)
	if request.Title != title || request.Description != "/lgtm" || len(request.Labels) > 0 ||
		!slices.Equal(commits, []string{"update cluster blue spec fields", "update cluster green spec fields"}) {
		t.Errorf("got %+v with %q", request, commits)
	}
	w.OCM.Heal()
	w.Expect(want{Applied: []string{patched}}) // its title is open
	project.Merge(request.IID)
	w.Files = project.Files(gitlabtest.DefaultBranch)
	w.Expect(want{})
}

func TestACheckoutWithoutAProjectShowsTheEditAndSendsNothing(t *testing.T) {
	w := newWorld(t, ocmclusters.Options{})
	ready(w, "blue", "4.16.9", "4.16.1")
	gitlab, _ := addGitLab(w)
	_, err := reconcile.Apply(t.Context(), w.Plan(), reconcile.Options{})
	if log := w.Logged(); err != nil || len(gitlab.Requests()) > 0 || !strings.Contains(log, "+  version: 4.16.9 # follows OCM") {
		t.Errorf("got %v, %d requests to GitLab, and the log\n%s", err, len(gitlab.Requests()), log)
	}
}
