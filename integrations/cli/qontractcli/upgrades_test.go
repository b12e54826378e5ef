package qontractcli_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/qontract-go/reconcile/integrations/internal/upgrades/upgradestest"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
)

func TestHistoryIsInVersionOrderAndInherits(t *testing.T) {
	w := newWorld(t)
	w.hosts = nil
	w.Organization("acme", "inheritVersionData: [{$ref: /labs.yml}]")
	w.Organization("labs", "publishVersionData: [{$ref: /acme.yml}]")
	w.soaked("ocm-upgrade-scheduler", "acme", "4.10.1 web 1 blue", "4.9.2 web 0 blue", `"" web 7 blue`)
	w.soaked("ocm-upgrade-scheduler", "labs", "4.10.1 web 0.256 lab")
	w.expect("get version-history", 0, "-\nprod/org-acme 4.9.2 web 0.0 blue\nprod/org-acme 4.10.1 web 1.26 blue, prod/org-labs/lab\n")
	w.expect("get -o json version-history", 0, `"soak_days":"1.26"`)
}

func TestHistoryOfAnotherScheduler(t *testing.T) {
	newWorld(t).expect("get version-history --integration advanced-upgrade-scheduler", 0, "prod/org-labs 4.16.10 db 1.5 old\nprod/org-labs 4.16.10 web 4.26", "!acme")
}

func TestAMistypedStateFolderIsPointedOut(t *testing.T) {
	w := newWorld(t)
	w.stateDir = filepath.Join(w.stateDir, "mistyped")
	for _, name := range []string{"version-history", "ocm-fleet-upgrade-policies", "aus-fleet-upgrade-policies", "upgrade-forecast"} {
		w.expect("get "+name, 0, "2>[WARNING] --state-dir: there is no folder")
	}
	w.expect("get clusters", 0, "!2>state")
}

func TestTheLeastSoakedWorkloadCountsAndBlockedVersionsAreLeftOut(t *testing.T) {
	w := newWorld(t)
	w.expect("get aus-fleet-upgrade-policies", 0, "db, web 4.16.10 (1.5)\n")
	w.Files["data/shop.yml"] += "blockedVersions: ['4.16.10']"
	w.expect("get ocm-fleet-upgrade-policies", 0, "stage", "!4.16.10")
}

func TestMarks(t *testing.T) {
	w := newWorld(t)
	w.expect("get -o md aus-fleet-upgrade-policies", 0, "4.16.10 (1.5 🎉)")
	for start, want := range map[time.Duration]string{time.Hour: "⏰)", -6 * time.Hour: "💫)", -450 * time.Minute: "💫 - started 7.5h ago❗️)"} {
		w.OCM.Cluster("lab").UpgradePolicies().Put(ocm.UpgradePolicy{ID: "p", Version: "4.16.10", ScheduleType: ocm.ScheduleManual, NextRun: w.Now.Add(start)})
		w.expect("get -o md aus-fleet-upgrade-policies", 0, "4.16.10 (1.5 "+want)
	}
}

func TestOrganizationsOfOneNameAreAllListed(t *testing.T) {
	w := newWorld(t)
	w.Environment("test", "")
	w.hosts["test.ocm.test"] = w.OCM.HTTPClient()
	w.Files["data/other.yml"] = strings.NewReplacer("/prod.yml", "/test.yml", "org-shop", "org-other").Replace(w.Files["data/shop.yml"]) + "publishVersionData: [{$ref: /shop.yml}]"
	w.Files["data/shop.yml"] += "inheritVersionData: [{$ref: /other.yml}]"
	w.Cluster("other", "stage")
	w.expect("get -o md ocm-fleet-upgrade-policies", 0, "# shop (prod)\n\ninheriting version data from [shop](#shop)\n", "# shop (test)\n\n```json:table")
}

func TestTheAUSReportTakesItsSelection(t *testing.T) {
	w := newWorld(t)
	w.Cluster("acme", "sts", func(c *ocm.Cluster) { c.AWS.STS.Enabled = true }).Subscribe(upgradestest.Labels("soak-days=0", "workloads=web", "schedule=0 13 * * *"))
	w.expect("get aus-fleet-upgrade-policies", 0, "acme sts", "labs lab")
	w.expect("get aus-fleet-upgrade-policies --ignore-sts-clusters", 0, "!acme", "labs")
	w.expect("get aus-fleet-upgrade-policies --ocm-env nowhere", 1, `2>no OCM environment is named "nowhere"`, "!OCM")
	w.environ = []string{"AUS_OCM_ORG_IDS=org-acme, org-shop"}
	w.expect("get aus-fleet-upgrade-policies", 0, "acme", "!labs")
}

func TestAFailingOrInvalidClusterLeavesTheOtherPolicies(t *testing.T) {
	w := newWorld(t)
	w.soaked("ocm-upgrade-scheduler-org", "shop", "4.16.10 web 2 old")
	w.OCM.Inject(ocmtest.Fault{Path: w.OCM.Cluster("live-eu").Path(), Status: http.StatusForbidden})
	w.expect("get ocm-fleet-upgrade-policies", 1, "shop live-us", "4.16.10 (2.0)", "2>prod/shop: cluster live-eu")
	w.expect("get upgrade-forecast", 1, "labs lab 4.16.9 4.16.10", "shop stage 4.16.9 nothing is scheduled", "2>cluster live-eu")
	w.OCM.Heal()
	w.Edit("data/shop.yml", "0 9 * * 1-5", "soon")
	w.expect("get -o md ocm-fleet-upgrade-policies", 1, "live-us", "!live-eu", "!2.0 🎉", "2>data/shop.yml:8")
}

func TestAFailingEnvironmentIsNamedOnce(t *testing.T) {
	w := newWorld(t)
	w.OCM.Inject(ocmtest.Fault{Path: "/api/", Status: http.StatusForbidden})
	got := w.run("get upgrade-forecast")
	w.checkSame([]int{got.code, strings.Count(got.stderr, "OCM environment prod")}, []int{1, 1})
}

func TestTheForecastFollowsSectorsSoakAndMutexes(t *testing.T) {
	w := newWorld(t)
	w.expect("get upgrade-forecast", 0, "stage 4.16.9 4.16.10 Tue 2099-03-03 13:00\n",
		"live-eu 4.16.9 4.16.10 Thu 2099-03-05 09:00 4.16.10 waits for sector stage", "live-us 4.16.9 4.16.10 Fri 2099-03-06 09:00")
	w.expect("get upgrade-forecast --upgrade-duration 26h", 0, "live-eu 4.16.9 4.16.10 Fri 2099-03-06 09:00", "live-us 4.16.9 4.16.10 Mon 2099-03-09 09:00", "1560 minutes")
	w.expect("get upgrade-forecast --days 2", 0, "live-eu 4.16.9 4.16.10", "live-us 4.16.9 4.16.10 waits")
	w.expect("get upgrade-forecast -o json --ocm-org-ids org-labs", 0, `{"assumptions":["No new versions`,
		`"upgrades":[{"end":"2099-03-03T15:00:00Z","start":"2099-03-03T13:00:00Z","version":"4.16.10"}]`, "!shop")
}

func TestTheForecastLetsAnHeirSeeItsSourceMoveOn(t *testing.T) {
	w := newWorld(t)
	w.Files["data/shop.yml"] += "publishVersionData: [{$ref: /heir.yml}]"
	w.Organization("heir", "inheritVersionData: [{$ref: /shop.yml}]\n"+
		"upgradePolicyClusters: [{name: late, upgradePolicy: {workloads: [web], schedule: '0 20 * * *', conditions: {soakDays: 1}}}]")
	w.Cluster("heir", "late")
	w.expect("get upgrade-forecast", 0, "late 4.16.9 4.16.10 Wed 2099-03-04 20:00")
	w.expect("get upgrade-forecast --ocm-org-ids org-heir", 0, "late 4.16.9 4.16.10 has soaked 0 of 1 day")
}

func TestTheForecastFinishesWhatIsUnderWayAndThenTheNodePools(t *testing.T) {
	w := newWorld(t)
	hosted := w.Cluster("labs", "hosted: 1", func(c *ocm.Cluster) { c.HyperShift.Enabled = true }).Subscribe(upgradestest.Labels("soak-days=0", "workloads=x", "schedule=0 13 * * *"))
	hosted.NodePools().Put(ocm.NodePool{ID: "workers", Version: ocm.Version{RawID: "4.16.9"}})
	hosted.ControlPlaneUpgradePolicies().Put(ocm.UpgradePolicy{ID: "p", Version: "4.16.10", ScheduleType: ocm.ScheduleManual, NextRun: w.Now.Add(-time.Hour)})
	w.expect("get -o md upgrade-forecast", 0, "| 4.16.10<br />4.16.10 on pool workers | Tue 2099-03-03 11:00<br />Tue 2099-03-03 13:06 |",
		"Tue 2099-03-03 : 11h00 hosted_ 1 to 4.16.10\n")
}

func TestReportsNeverWrite(t *testing.T) {
	w := newWorld(t)
	stored := func() map[string]string {
		files := map[string]string{}
		w.CheckError(filepath.WalkDir(w.stateDir, func(path string, entry os.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				var text []byte
				text, err = os.ReadFile(path) //nolint:gosec // The folder is the test's own.
				files[path] = string(text)
			}
			return err
		}))
		return files
	}
	before := stored()
	w.Now = w.Now.Add(time.Minute)
	for _, name := range []string{"clusters-network", "cluster-upgrades", "version-history", "ocm-fleet-upgrade-policies", "aus-fleet-upgrade-policies", "upgrade-forecast"} {
		w.expect("get "+name, 0)
	}
	w.checkSame(stored(), before)
	w.checkSame(len(w.OCM.Writes()), 0)
}
