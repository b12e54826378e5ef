package openshiftvaultsecrets_test

import (
	"fmt"
	"testing"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/openshiftvaultsecrets"
	"github.com/qontract-go/reconcile/oc/octest"
	"github.com/qontract-go/reconcile/secretreader"
)

const fleetClusters = 10

// fleet is converged. Each namespace has a Secret that all share, and one that ten share.
type fleet struct {
	integration *integrations.Integration
	clusters    []*octest.Cluster
	secrets     secretreader.Memory
	distinct    int
}

func newFleet(tb testing.TB, namespaces int) *fleet {
	f := &fleet{distinct: fleetClusters + 1 + namespaces/fleetClusters}
	files := map[string]string{"data/shared.yml": "$schema: /openshift/shared-resources-1.yml\n" + list + api}
	f.secrets.Seed("kv/app/api", map[string]string{"token": marked})
	for n := range namespaces / fleetClusters {
		f.secrets.Seed(fmt.Sprintf("kv/app%d/db", n), map[string]string{"user": "app", "password": marked})
	}
	for c := range fleetClusters {
		name := fmt.Sprint("c", c)
		cluster := octest.New(name)
		f.clusters = append(f.clusters, cluster)
		f.secrets.Seed(name, map[string]string{"server": cluster.URL(), "token": octest.Token})
		files["data/"+name+".yml"] = fmt.Sprintf("$schema: /openshift/cluster-1.yml\nname: %s\nserverUrl: %s\nautomationToken: {path: %[1]s, field: token}", name, cluster.URL())
		for n := range namespaces / fleetClusters {
			cluster.AddNamespaces(fmt.Sprint("app", n))
			files[fmt.Sprintf("data/%s/app%d.yml", name, n)] = fmt.Sprintf("$schema: /openshift/namespace-1.yml\nname: app%d\ncluster: {$ref: /%s.yml}\n"+
				"sharedResources: [$ref: /shared.yml]\nopenshiftResources: [{provider: vault-secret, path: kv/app%[1]d/db, version: 1}]", n, name)
		}
	}
	f.integration = openshiftvaultsecrets.New(integrations.Env{
		Source: appinterface.Memory(files), Secrets: secretreader.New(&f.secrets), HTTPClient: octest.HTTPClient(f.clusters...),
	}, openshiftvaultsecrets.Options{})
	if applied := f.run(tb); applied != 2*namespaces {
		tb.Fatalf("applied %d Secrets in %d namespaces", applied, namespaces)
	}
	return f
}

func (f *fleet) run(tb testing.TB) (actions int) {
	plan, err := f.integration.Plan(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	defer plan.Close()
	report, err := reconcile.Apply(tb.Context(), plan, reconcile.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	return len(report.Results)
}

// idle makes a pass, which must write nothing and read each secret once.
func (f *fleet) idle(tb testing.TB) (requests int) {
	for _, cluster := range f.clusters {
		cluster.ClearRequests()
	}
	before := len(f.secrets.Reads())
	actions, writes := f.run(tb), 0
	for _, cluster := range f.clusters {
		requests, writes = requests+len(cluster.Requests()), writes+len(cluster.Writes())
	}
	if reads := len(f.secrets.Reads()) - before; actions != 0 || writes != 0 || reads != f.distinct {
		tb.Fatalf("%d actions, %d writes and %d reads of %d secrets", actions, writes, reads, f.distinct)
	}
	return requests
}

func TestAnIdlePassWritesNothingAndReadsEachSecretOnce(t *testing.T) {
	if requests := newFleet(t, 200).idle(t); requests > 5*fleetClusters {
		t.Errorf("%d requests for %d clusters", requests, fleetClusters)
	}
}
