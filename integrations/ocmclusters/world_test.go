package ocmclusters_test

import (
	"strings"
	"testing"

	"github.com/qontract-go/reconcile/integrations/internal/ocmworld"
	"github.com/qontract-go/reconcile/integrations/ocmclusters"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
)

type want = ocmworld.Want

// inLine declares all that [ready] has in OCM.
const inLine = `serverUrl: https://api.example.com:6443
consoleUrl: https://console-openshift-console.apps.example.com
elbFQDN: elb.apps.example.com
network: {vpc: 10.0.0.0/16, service: 172.30.0.0/16, pod: 10.128.0.0/14}
machinePools: [{id: infra, instance_type: r5, replicas: 2}, {id: worker, instance_type: m5, replicas: 4}]
spec:
  product: osd
  id: id-NAME
  external_id: uuid-1
  provision_shard_id: shard-1
  provider: aws
  region: us-east-1
  channel: stable
  version: 4.16.9 # follows OCM
  initial_version: 4.15.2
  multi_az: true
  private: false
  storage: 100
  load_balancers: 4`

// These edit a declaration, as pairs of old and new text.
var (
	uncreated = []string{"  id: id-NAME\n", ""}
	classic   = []string{"product: osd", "product: rosa\n  subnet_ids: [s-1, s-2]\n  account: {$ref: /aws/main.yml}"}
	hosted    = []string{"product: osd", classic[1] + "\n  hypershift: true"}
)

func edit(base []string, more ...string) []string { return append(base[:len(base):len(base)], more...) }

func newWorld(t *testing.T, opts ocmclusters.Options) *ocmworld.World {
	w := ocmworld.New(t, ocmclusters.New, opts)
	w.Files["data/aws/main.yml"] = "$schema: /aws/account-1.yml\nuid: 012345678901\n"
	return w
}

func declare(w *ocmworld.World, name string, edits ...string) {
	w.Declare(name, strings.ReplaceAll(strings.NewReplacer(edits...).Replace(inLine), "NAME", name))
}

// ready declares a cluster with the edits, and puts it in OCM without them, but for its product.
func ready(w *ocmworld.World, name string, edits ...string) *ocmtest.Cluster {
	declare(w, name, edits...)
	record := ocm.Cluster{
		Name: name, ExternalID: "uuid-1", CloudProvider: ocm.Ref{ID: "aws"}, Region: ocm.Ref{ID: "us-east-1"}, MultiAZ: true,
		Version: ocm.Version{RawID: "4.16.9", ChannelGroup: "stable"},
		API:     ocm.API{URL: "https://api.example.com:6443", Listening: ocm.ListeningExternal},
		Console: ocm.Console{URL: "https://console-openshift-console.apps.example.com"},
		Network: ocm.Network{Type: "OpenShiftSDN", MachineCIDR: "10.0.0.0/16", ServiceCIDR: "172.30.0.0/16", PodCIDR: "10.128.0.0/14"},

		StorageQuota: ocm.Quota{Bytes: 100 * ocm.GiB}, LoadBalancerQuota: 4,
	}
	if text := strings.Join(edits, " "); strings.Contains(text, "subnet_ids") {
		record.Product.ID, record.HyperShift.Enabled = ocm.ProductROSA, strings.Contains(text, "hypershift")
	}
	return w.OCM.AddCluster(ocmworld.OrganizationID, record)
}
