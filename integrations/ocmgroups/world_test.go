package ocmgroups_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/ocmgroups"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
	"github.com/qontract-go/reconcile/secretreader"
)

const (
	admins       = ocm.GroupDedicatedAdmins
	clientSecret = "ocm-client-secret-7Qx"
)

// world is a checkout and an OCM. The date is 5 March 2027.
type world struct {
	*testing.T
	files map[string]string
	ocm   *ocmtest.Server
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, ocm: ocmtest.New(), files: map[string]string{
		"data/ocm/production.yml": `
$schema: /openshift/openshift-cluster-manager-environment-1.yml
name: production
url: https://ocm.test
accessTokenUrl: https://sso.test/token
accessTokenClientId: reconciler
accessTokenClientSecret: {path: ocm, field: secret}`,
	}}
	w.organization("acme", "")
	return w
}

func (w *world) organization(name, more string) {
	w.files["data/ocm/"+name+".yml"] = fmt.Sprintf("$schema: /openshift/openshift-cluster-manager-1.yml\nname: %s\norgId: org-%[1]s\nenvironment: {$ref: /ocm/production.yml}\n%s", name, more)
}

// declare writes a cluster of acme that manages dedicated-admins.
func (w *world) declare(name, more string) {
	w.files["data/clusters/"+name+".yml"] = fmt.Sprintf("$schema: /openshift/cluster-1.yml\nname: %s\nocm: {$ref: /ocm/acme.yml}\nmanagedGroups: [dedicated-admins]\n%s", name, more)
}

// cluster declares a cluster that logs in by org_username, and gives it live members.
func (w *world) cluster(name string, members ...string) *ocmtest.Cluster {
	w.declare(name, "auth: [{service: oidc}]")
	return w.ocm.AddCluster("org-acme", ocm.Cluster{Name: name}).SetGroup(admins, members...)
}

func (w *world) role(name, more, group string, clusters ...string) {
	text := fmt.Sprintf("$schema: /access/role-1.yml\nname: %s\n%s\naccess:\n", name, more)
	for _, cluster := range clusters {
		text += fmt.Sprintf("- cluster: {$ref: /clusters/%s.yml}\n  group: %s\n", cluster, group)
	}
	w.files["data/roles/"+name+".yml"] = text
}

func (w *world) user(name string, roles ...string) {
	text := fmt.Sprintf("$schema: /access/user-1.yml\norg_username: %s\ngithub_username: %[1]s-gh\nroles:\n", name)
	for _, role := range roles {
		text += "- $ref: /roles/" + role + ".yml\n"
	}
	w.files["data/users/"+name+".yml"] = text
}

func (w *world) edit(file, old, replacement string) {
	w.Helper()
	if !strings.Contains(w.files[file], old) {
		w.Fatalf("%s has no %q", file, old)
	}
	w.files[file] = strings.Replace(w.files[file], old, replacement, 1)
}

func (w *world) env() integrations.Env {
	secrets := &secretreader.Memory{}
	secrets.Set("ocm", map[string]string{"secret": clientSecret})
	return integrations.Env{
		Source:     appinterface.Memory(w.files),
		Secrets:    secretreader.New(secrets),
		HTTPClient: w.ocm.HTTPClient(),
		Now:        func() time.Time { return time.Date(2027, 3, 5, 0, 0, 0, 0, time.UTC) },
	}
}

func (w *world) plan() (*reconcile.Plan, error) {
	return ocmgroups.New(w.env(), ocmgroups.Options{}).Plan(w.Context())
}

func (w *world) run(opts reconcile.Options) (*reconcile.Report, error) {
	w.Helper()
	plan, err := w.plan()
	if err != nil {
		w.Fatal(err)
	}
	defer plan.Close()
	return reconcile.Apply(w.Context(), plan, opts)
}

// expect makes a live run, which must fail with each of the texts, or succeed if there are none.
func (w *world) expect(texts ...string) *reconcile.Report {
	w.Helper()
	report, err := w.run(reconcile.Options{})
	w.checkError(err, texts...)
	return report
}

func (w *world) checkError(err error, texts ...string) {
	w.Helper()
	if (err != nil) != (len(texts) > 0) {
		w.Fatalf("got error %v, want %q", err, texts)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			w.Errorf("the error lacks %q: %v", text, err)
		}
	}
}

func (w *world) checkMembers(cluster, want string) {
	w.Helper()
	if got := strings.Join(w.ocm.Cluster(cluster).GroupUsers(admins), " "); got != want {
		w.Errorf("%s has %q, want %q", cluster, got, want)
	}
}
