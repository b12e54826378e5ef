package ocm_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
)

func TestUpgradePolicies(t *testing.T) {
	fake, ctx := ocmtest.New(), t.Context()
	version := ocm.Version{RawID: "4.16.9", AvailableUpgrades: []string{"4.16.10"}}
	fake.AddCluster("org", ocm.Cluster{Name: "classic", Version: version})
	fake.AddCluster("org", ocm.Cluster{Name: "hosted", Version: version, HyperShift: ocm.Feature{Enabled: true}}).NodePools().Put(ocm.NodePool{ID: "a"})
	classic, hosted := fake.Client().Cluster("id-classic"), fake.Client().Cluster("id-hosted")
	nextRun := time.Date(2999, 3, 3, 15, 0, 0, 500, time.FixedZone("east", 2*3600))
	const timing = `"schedule_type":"manual","next_run":"2999-03-03T13:00:00Z"`

	for _, test := range []struct {
		policies             ocm.Collection[ocm.UpgradePolicy]
		version, body, state string
	}{
		{classic.UpgradePolicies(), "4.16.10", `{"version":"4.16.10",` + timing + `}`, ""},
		{hosted.ControlPlaneUpgradePolicies(), "4.16.10", `{"version":"4.16.10",` + timing + `,"upgrade_type":"ControlPlane","cluster_id":"id-hosted"}`, "scheduled"},
		{hosted.NodePoolUpgradePolicies("a"), "4.16.9", `{"version":"4.16.9",` + timing + `,"upgrade_type":"NodePool","cluster_id":"id-hosted"}`, "scheduled"},
	} {
		for want, refused := range map[string]ocm.UpgradePolicy{
			"next_run":         {Version: test.version, ScheduleType: ocm.ScheduleManual, NextRun: time.Now().Add(time.Minute)},
			"not an available": {Version: "4.18.0", ScheduleType: ocm.ScheduleManual, NextRun: nextRun},
		} {
			if _, err := test.policies.Create(ctx, refused); !errors.Is(err, reconcile.ErrInvalid) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want a refusal with %q", err, want)
			}
		}
		fake.ClearRequests()
		_, err := test.policies.Create(ctx, ocm.UpgradePolicy{Version: test.version, ScheduleType: ocm.ScheduleManual, NextRun: nextRun})
		check(t, err)
		listed, err := test.policies.List(ctx)
		check(t, err)
		if body := fake.Writes()[0].Body; body != test.body || len(listed) != 1 || listed[0].State.Value != test.state {
			t.Errorf("sent %s, and then listed %+v", body, listed)
		}
	}
}

func TestUpgradeAndAccountEndpointsConform(t *testing.T) {
	fake, ctx := discoverable(), t.Context()
	client := conformingClient(t, fake)
	version := ocm.Version{RawID: "4.16.9", AvailableUpgrades: []string{"4.16.9"}}
	fake.AddCluster("a", ocm.Cluster{Name: "classic", Version: version})
	fake.AddCluster("a", ocm.Cluster{Name: "hosted", Version: version, HyperShift: ocm.Feature{Enabled: true}}).NodePools().Put(ocm.NodePool{ID: "a"})
	fake.VersionGates().Put(ocm.VersionGate{ID: "g", Label: "api.openshift.com/gate-ocp", Minor: "4.17"})
	fake.Subscriptions().Put(ocm.Subscription{ID: "able", Capabilities: []ocm.Capability{{Name: "c", Value: "true"}}})
	classic, hosted := client.Cluster("id-classic"), client.Cluster("id-hosted")
	one := func(what string, count int, err error) {
		t.Helper()
		if count != 1 || err != nil {
			t.Errorf("%s: got %d, %v", what, count, err)
		}
	}

	for _, policies := range []ocm.Collection[ocm.UpgradePolicy]{classic.UpgradePolicies(), hosted.ControlPlaneUpgradePolicies(), hosted.NodePoolUpgradePolicies("a")} {
		_, err := policies.Create(ctx, ocm.UpgradePolicy{Version: "4.16.9", ScheduleType: ocm.ScheduleManual, NextRun: time.Now().Add(time.Hour)})
		check(t, err)
		listed, err := policies.List(ctx)
		one("policies", len(listed), err)
	}
	if state, err := classic.UpgradePolicyState(ctx, fake.Cluster("classic").UpgradePolicies().List()[0].ID); state.Value != ocm.UpgradeScheduled {
		t.Errorf("state = %+v, %v", state, err)
	}
	gates, err := ocm.Collect(client.VersionGates(ctx))
	one("gates", len(gates), err)
	_, err = classic.GateAgreements().Create(ctx, ocm.GateAgreement{Gate: ocm.Ref{ID: "g"}})
	check(t, err)
	agreements, err := classic.GateAgreements().List(ctx)
	one("agreements", len(agreements), err)

	found, err := client.DiscoverByLabels(ctx, ocm.Eq("subscription_id", "sub-blue"), ocm.DiscoveryOptions{})
	one("discovery", len(found), err)
	able, err := ocm.Collect(client.Subscriptions(ctx, ocm.Eq("id", "able")))
	check(t, err)
	one("capabilities", len(able[0].Capabilities), nil)
	log := ocm.ServiceLog{ClusterUUID: "u", ServiceName: "s", Severity: ocm.SeverityModerate, Summary: "x"}
	check(t, client.PostServiceLog(ctx, log))
	if posted, err := client.HasServiceLog(ctx, log, time.Now().Add(-time.Hour)); !posted {
		t.Errorf("the log was not found: %v", err)
	}
}
