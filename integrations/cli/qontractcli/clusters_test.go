package qontractcli_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/qontract-go/reconcile/internal/fakehttp"
	"github.com/qontract-go/reconcile/internal/testenv"
	"github.com/qontract-go/reconcile/oc/octest"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
)

func TestThanosReplacesOnlyTheFirstPrometheus(t *testing.T) {
	w := newWorld(t)
	w.Edit("data/blue.yml", "prometheus.blue.test", "prometheus.prometheus-a.example")
	w.expect("get clusters blue", 0, "https://thanos-querier.prometheus-a.example", "!green")
}

func TestClustersNeedsNoConfigAndContactsNothing(t *testing.T) {
	w := newWorld(t)
	w.hosts, w.environ = nil, []string{"QONTRACT_CONFIG=", "SHARDS=7", "SHARD_ID=3"}
	w.expect("get clusters", 0, "blue", "green", "sshuttle -r bastion.test 10.3.0.0/16")
}

func TestWholeRowsKeepTheirTypesUnlessAskedNotTo(t *testing.T) {
	w := newWorld(t)
	w.Files["data/green.yml"] += "internal: false\nkibanaUrl: 'no'\nauth: [{service: github-org-team, org: o, team: t}]\n"
	w.expect("get -o json clusters green", 0, `[{"auth":[{"org":"o","service":"github-org-team","team":"t"}],"consoleUrl"`,
		`"internal":false,"kibanaUrl":"no"`, `"spec":{"account":{"name":"own","uid":"022222222222"}`)
	w.expect("get clusters green -o YAML", 0, "internal: false", `kibanaUrl: "no"`, `uid: "022222222222"`)
	w.expect("get -o json --to-string true clusters green", 0, `"internal":"false"`)
}

func TestSortingIsByNameOrElseByFile(t *testing.T) {
	w := newWorld(t)
	w.Files["data/a.yml"] = fmt.Sprintf(cluster, "zinc", "10.9.0.0/16") + "spec: {product: osd}"
	w.expect("get cluster-upgrades", 0, "-\nblue manual\ngreen", "Z\nzinc manual\n", "!metal")
	w.expect("get -s false cluster-upgrades", 0, "-\nzinc manual\nblue")
	w.expect("get clusters-network", 0, "-\nzinc")
}

func TestCellsStayText(t *testing.T) {
	w := newWorld(t)
	w.Edit("data/metal.yml", "https://console.metal.test", `"a|b <b>[x](y)   \e[2J\n\u009b\u202e"`)
	w.Edit("data/bastion.yml", "bastion.test", "$(id)")
	w.expect("get clusters", 0, `\x1b[2J\n\u009b\u202e`, "sshuttle -r '$(id)'")
	w.expect("get -o md clusters", 0, `| a&#124;b \<b\>\[x\](y) \\x1b\[2J`)
	for _, format := range []string{"table", "md", "json", "yaml"} {
		w.expect("get clusters -o "+format, 0, "!\x1b", "!\u009b", "!\u202e")
	}
}

func TestWideCharactersKeepColumnsAligned(t *testing.T) {
	w := newWorld(t)
	w.Edit("data/blue.yml", "name: blue", "name: 青い雲")
	if got := w.run("get cluster-upgrades").stdout; !strings.Contains(got, "\ngreen   automatic") || !strings.Contains(got, "\n青い雲  manual") {
		t.Error(got)
	}
}

func TestAnUnknownClusterIsNamed(t *testing.T) {
	w := newWorld(t)
	for _, line := range []string{"clusters red", "clusters-network red", "clusters-egress-ips red", "cluster-upgrades red", "bot-login red", "root-owner red shop Pod web"} {
		got := w.run("get " + line)
		w.checkSame([]any{got.code, got.stdout, got.stderr}, []any{1, "", "[ERROR] red not found.\n"})
	}
}

func TestEgressAddressesArePagedAndSortedAsText(t *testing.T) {
	newWorld(t).expect("get clusters-egress-ips", 0, "blue 203.0.113.10, 203.0.113.9\n", "!green")
}

func TestNoGatewaysGiveAnEmptyCell(t *testing.T) {
	newWorld(t).expect("get -o json clusters-network green", 0, `"aws_account_id":"022222222222","egress_ips":""`)
}

func TestEgressFallsBackToAGroupsAccount(t *testing.T) {
	w := newWorld(t)
	w.Files["data/group.yml"] = "$schema: /aws/group-1.yml\nname: network\naccount: {$ref: /hub.yml}"
	w.Edit("data/blue.yml", managedByHub, "awsInfrastructureAccess: [{accessLevel: network-mgmt, awsGroup: {$ref: /group.yml}}]\n")
	w.expect("get clusters-egress-ips", 0, "blue 203.0.113.10")
}

func TestAMissingGrantFailsTheNetworkReportAndIsSkippedForEgress(t *testing.T) {
	w := newWorld(t)
	w.Edit("data/hub.yml", "terraformUsername: terraform", "terraformUsername: other")
	w.expect("get clusters-network", 1, "green 022222222222", "metal", "!blue", "2>[ERROR] blue: no network-mgmt grant")
	w.expect("get -o json clusters-egress-ips", 0, "[]\n", "2>[WARNING] skipping cluster blue")
	w.Edit("data/blue.yml", "default: true", "default: false")
	w.expect("get clusters-egress-ips", 0, "2>is the default")
}

func TestOneFailingClusterLeavesTheOtherRows(t *testing.T) {
	w := newWorld(t)
	w.Edit("data/green.yml", "10.2.0.0/16", "10.7.0.0/16")
	w.expect("get clusters-network", 1, "blue 111111111111", "!green", "2>green: account 022222222222 has no VPC 10.7.0.0/16 in eu-west-1")
	w.aws.Inject(fakehttp.Fault{Status: http.StatusForbidden})
	w.expect("get clusters-network", 1, "metal", "2>[ERROR] blue:", "2>[ERROR] green:", "!2>hub-key")
	w.OCM.Inject(ocmtest.Fault{Path: "upgrade_policies", Status: http.StatusForbidden})
	w.expect("get cluster-upgrades", 1, "blue manual", "!green", "2>[ERROR] green:")
}

func TestManualClustersContactNothing(t *testing.T) {
	w := newWorld(t)
	w.hosts = nil
	w.expect("get -o json cluster-upgrades blue", 0, `[{"external_id":"uuid-blue","id":"id-blue","name":"blue","upgradePolicy":"manual"}]`)
}

func TestAHostedControlPlaneHasItsOwnNextRun(t *testing.T) {
	w := newWorld(t)
	w.Cluster("acme", "hosted", func(c *ocm.Cluster) { c.ID, c.HyperShift.Enabled = "id-hosted", true }).
		ControlPlaneUpgradePolicies().Put(ocm.UpgradePolicy{ID: "p", ScheduleType: ocm.ScheduleAutomatic, NextRun: w.Now})
	w.Files["data/hosted.yml"] = strings.NewReplacer("green", "hosted", "product: rosa", "product: rosa, hypershift: true").Replace(w.Files["data/green.yml"])
	w.expect("get cluster-upgrades hosted", 0, "2099-03-03T12:00:00Z")
}

func TestBotLoginChoosesItsToken(t *testing.T) {
	w := newWorld(t)
	w.hosts = nil
	w.expect("get bot-login blue --cluster-admin", 1, "2>clusterAdminAutomationToken: is missing", "!oc")
	w.config += "[other]\nold = 'old'\nnew = \"new\\n\"\nadmin = 'admin'\ntorn = \"a\\nb\"\n"
	w.Files["data/blue.yml"] += "clusterAdminAutomationToken: {path: other, field: admin}\n" +
		"automationTokens: [{active: true, delete: true, secret: {path: other, field: old}}, {active: true, secret: {path: other, field: new}}]\n"
	w.expect("get -o json bot-login blue", 0, "oc login --server https://api.blue.test:6443 --token new\n")
	w.expect("get bot-login --cluster-admin blue", 0, "--token admin\n")
	w.Edit("data/blue.yml", "field: new", "field: torn")
	w.expect("get bot-login blue", 1, "2>control character", "!oc")
}

func TestBotLoginKeepsATokenFromAnotherServer(t *testing.T) {
	w := newWorld(t)
	w.Edit("data/blue.yml", "api.blue.test", "api.other.test")
	w.expect("get bot-login blue", 1, "2>server URL mismatch", "!"+octest.Token, "!2>"+octest.Token)
}

func TestBotLoginSurvivesAShell(t *testing.T) {
	shell := testenv.Program(t, "sh")
	w := newWorld(t)
	for _, token := range []string{"it's $HOME; `echo x` *", "~", "a b", "#"} {
		w.config = strings.Replace(config, octest.Token, token, 1)
		out, err := exec.CommandContext(t.Context(), shell, "-c", `oc() { printf %s "$5"; }; `+w.run("get bot-login blue").stdout).Output()
		w.CheckError(err)
		w.checkSame(string(out), token)
	}
}

func TestRootOwnerStopsBeforeADeletedDeployment(t *testing.T) {
	w := newWorld(t)
	w.expect("get -o json root-owner blue shop Pod web-7d4b9-x2x8k", 0, `{"apiVersion":"apps/v1","kind":"ReplicaSet"`)
	w.blue.Put("shop", "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}")
	w.expect("get root-owner blue shop Pod web-7d4b9-x2x8k", 0, "\nkind: Deployment\n")
	w.expect("get root-owner blue shop Pod gone", 1, "2>reading Pod gone")
	w.checkSame(len(w.blue.Writes()), 0)
}

func TestRootOwnerRefusesACycle(t *testing.T) {
	w := newWorld(t)
	w.blue.Put("shop", "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9}]}}")
	w.expect("get root-owner blue shop Pod web-7d4b9-x2x8k", 1, "2>owns itself")
}

func TestRootOwnerRedactsASecret(t *testing.T) {
	w := newWorld(t)
	w.blue.Put("shop", "{apiVersion: v1, kind: Secret, data: {password: aHVudGVyMg==}, "+
		"metadata: {name: db, annotations: {kubectl.kubernetes.io/last-applied-configuration: aHVudGVyMg==, openshift.io/token-secret.value: hunter2}}}\n---\n"+
		"{apiVersion: v1, kind: Secret, metadata: {name: empty}}")
	w.expect("get root-owner blue shop Secret db", 0, "password:", "!aHVudGVyMg", "!hunter2")
	w.expect("get root-owner blue shop Secret empty", 0, "name: empty")
}
