package terraformvpcpeerings_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/internal/awstest"
	"github.com/qontract-go/reconcile/integrations/internal/awsworld"
	"github.com/qontract-go/reconcile/integrations/internal/terraform/terraformtest"
	"github.com/qontract-go/reconcile/integrations/terraformvpcpeerings"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
)

const (
	hubState  = terraformtest.Bucket + "/hub.tfstate"
	ocmSecret = "ocm-client-secret-7Qx"

	eastRole  = "arn:aws:iam::111122223333:role/net-x"
	eastAlias = "account-111122223333-net-x"

	toHub      = "- {name: to-hub, provider: account-vpc, vpc: {$ref: /vpc-b.yml}, manageRoutes: true}\n"
	toWest     = "- {name: to-west, provider: cluster-vpc-requester, cluster: {$ref: /clusters/west.yml}}\n"
	fromEast   = "- {name: from-east, provider: cluster-vpc-accepter, cluster: {$ref: /clusters/east.yml}, manageRoutes: true}\n"
	hubManages = "awsInfrastructureManagementAccounts: [{account: {$ref: /aws/hub.yml}, accessLevel: network-mgmt, default: true}]\n"

	peeredWithHub = "aws_route.vpc-a-vpc-b-rtb-1 aws_vpc_peering_connection.vpc-a-vpc-b aws_vpc_peering_connection_accepter.vpc-a-vpc-b"
)

type world struct {
	*awsworld.World
	ocm       *ocmtest.Server
	hub, east *awstest.Account
	opts      terraformvpcpeerings.Options
}

func emptyWorld(base *awsworld.World) *world {
	w := &world{World: base, ocm: ocmtest.New(), opts: terraformvpcpeerings.Options{Terraform: base.Options}}
	w.Build = func(env integrations.Env) *integrations.Integration { return terraformvpcpeerings.New(env, w.opts) }
	w.Hosts["ocm.test"], w.Hosts["sso.test"] = w.ocm.HTTPClient(), w.ocm.HTTPClient()
	w.Secrets.Seed("ocm", map[string]string{"secret": ocmSecret})
	w.Files["data/ocm/production.yml"] = `$schema: /openshift/openshift-cluster-manager-environment-1.yml
url: https://ocm.test
accessTokenUrl: https://sso.test/token
accessTokenClientId: reconciler
accessTokenClientSecret: {path: ocm, field: secret}`
	w.Files["data/ocm/acme.yml"] = "$schema: /openshift/openshift-cluster-manager-1.yml\nname: acme\norgId: org-acme\nenvironment: {$ref: /ocm/production.yml}"
	return w
}

// newWorld has the account hub, which may delete, with vpc-b, and the cluster east in vpc-a, which
// OCM lets hub into.
func newWorld(t *testing.T, eastConnections string) *world {
	t.Parallel()
	w := emptyWorld(awsworld.New(t, terraformvpcpeerings.Name))
	w.hub, w.east = w.Account("hub", "999988887777", "enableDeletion: true"), w.AWS.Account("east")
	w.declareVPC("vpc-b", "hub", "10.9.0.0/16")
	w.hub.AddVPC(awstest.VPC{ID: "vpc-b", Region: "us-east-1", CIDR: "10.9.0.0/16", RouteTables: []string{"rtb-9"}, Tags: map[string]string{"mesh": "a", "tier": "1"}})

	w.cluster("east", "10.1.0.0/16", eastConnections)
	for _, id := range []string{"vpc-x", "vpc-y"} {
		w.east.AddVPC(awstest.VPC{ID: id, Region: "us-east-1", CIDR: "172.31.0.0/16"})
	}
	w.east.AddVPC(eastVPC())
	w.hub.MayAssume(eastRole, w.east)
	w.grant("east", "999988887777")
	return w
}

func eastVPC() awstest.VPC {
	return awstest.VPC{ID: "vpc-a", Region: "us-east-1", CIDR: "10.1.0.0/16", RouteTables: []string{"rtb-1"}}
}

// grant adds a cluster to OCM that opens eastRole to an account.
func (w *world) grant(cluster, uid string) {
	grants := w.ocm.AddCluster("org-acme", ocm.Cluster{Name: cluster}).AccessGrants()
	user := "arn:aws:iam::" + uid + ":user/terraform"
	grants.Put(ocm.AccessGrant{ID: "1", UserARN: user, Role: ocm.Ref{ID: ocm.AccessReadOnly}, ConsoleURL: "https://signin.aws.test/switchrole?account=1&roleName=read"})
	grants.Put(ocm.AccessGrant{ID: "2", UserARN: user, Role: ocm.Ref{ID: ocm.AccessNetworkMgmt}, ConsoleURL: "https://signin.aws.test/switchrole?account=111122223333&roleName=net-x"})
}

func (w *world) declareVPC(id, account, cidr string) {
	w.Files["data/"+id+".yml"] = fmt.Sprintf("$schema: /aws/vpc-1.yml\naccount: {$ref: /aws/%s.yml}\nvpc_id: %s\ncidr_block: %s\nregion: us-east-1\n", account, id, cidr)
}

func file(cluster string) string { return "data/clusters/" + cluster + ".yml" }

func (w *world) cluster(name, cidr, connections string) {
	w.Files[file(name)] = fmt.Sprintf(`$schema: /openshift/cluster-1.yml
name: %s
ocm: {$ref: /ocm/acme.yml}
spec: {product: osd, region: us-east-1}
network: {vpc: %s}
peering:
  connections:
  %s
`, name, cidr, strings.ReplaceAll(connections, "\n", "\n  "))
}

// addWest adds a ROSA cluster outside OCM, in vpc-w of its own account, whose network hub manages.
func (w *world) addWest(connections string) {
	w.Account("rosa", "555566667777", "").AddVPC(awstest.VPC{ID: "vpc-w", Region: "eu-west-1", CIDR: "10.2.0.0/16", RouteTables: []string{"rtb-2"}})
	w.cluster("west", "10.2.0.0/16", connections)
	w.Edit(file("west"), "ocm: {$ref: /ocm/acme.yml}\n", hubManages)
	w.Edit(file("west"), "product: osd, region: us-east-1", "product: rosa, region: eu-west-1, account: {$ref: /aws/rosa.yml}")
}

// addSpoke adds a second account, which east reaches by a declared role.
func (w *world) addSpoke() {
	w.Account("spoke", "222233334444", "enableDeletion: true").MayAssume(eastRole, w.east)
	w.declareVPC("vpc-s", "spoke", "10.8.0.0/16")
	w.Edit(file("east"), "connections:\n", "connections:\n  - {name: to-spoke, provider: account-vpc, vpc: {$ref: /vpc-s.yml}, assumeRole: '"+eastRole+"'}\n")
}

func (w *world) checkHub(want string) {
	w.Helper()
	w.CheckList(w.Terraform.Addresses(hubState), want)
}

func (w *world) checkHubUntouched() {
	w.Helper()
	if slices.ContainsFunc(w.Terraform.Calls(), func(c terraformtest.Call) bool { return c.State == hubState }) {
		w.Error("Terraform was started for hub")
	}
}
