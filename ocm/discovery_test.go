package ocm_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
)

func discoverable() *ocmtest.Server {
	fake := ocmtest.New()
	enrolled := map[string]string{"team.tier": "gold"}
	fake.LabelOrganization("a", map[string]string{"team.tier": "bronze", "owner": "ann"})
	fake.AddCluster("a", ocm.Cluster{Name: "blue"}).Subscribe(enrolled)
	fake.AddCluster("a", ocm.Cluster{Name: "amber"}).Subscribe(nil)
	fake.AddCluster("b", ocm.Cluster{Name: "green"}).Subscribe(enrolled)
	fake.AddCluster("b", ocm.Cluster{Name: "plain"}).Subscribe(nil)
	fake.AddCluster("b", ocm.Cluster{Name: "asleep", State: "hibernating"}).Subscribe(enrolled)
	fake.AddCluster("b", ocm.Cluster{Name: "silent"}).Subscribe(enrolled)
	fake.AddCluster("", ocm.Cluster{Name: "orphan"}).Subscribe(enrolled)
	fake.Subscriptions().Put(ocm.Subscription{ID: "sub-silent", OrganizationID: "b", Status: ocm.SubscriptionStale, Managed: true})
	fake.Labels().Put(ocm.Label{Type: "Account", Key: "team.lead", OrganizationID: "b"})
	return fake
}

func TestDiscovery(t *testing.T) {
	client, ctx := discoverable().Client(), t.Context()
	var warnings bytes.Buffer
	expect := func(want string) func([]ocm.Discovered, error) {
		return func(found []ocm.Discovered, err error) {
			t.Helper()
			var got []string
			for _, d := range found {
				got = append(got, d.Subscription.OrganizationID+"/"+d.Cluster.Name+"="+d.Labels["team.tier"])
			}
			if diff := cmp.Diff(want, strings.Join(got, " ")); diff != "" || err != nil {
				t.Error(err, diff)
			}
		}
	}
	team, defaults := ocm.Like("key", "team.%"), ocm.DiscoveryOptions{Logger: slog.New(slog.NewTextHandler(&warnings, nil))}
	expect("a/amber=bronze a/blue=gold b/green=gold")(client.DiscoverByLabels(ctx, team, defaults))
	expect("a/blue=gold b/green=gold")(client.DiscoverByLabels(ctx, ocm.And(team, ocm.Eq("type", ocm.LabelOnSubscription)), defaults))
	expect("b/green=gold")(client.DiscoverByLabels(ctx, team, ocm.DiscoveryOptions{Subscriptions: new(ocm.Eq("organization_id", "b"))}))
	expect("b/green=gold b/plain=")(client.DiscoverByOrganizations(ctx, []string{"b"}, defaults))
	expect("b/asleep=gold b/green=gold b/plain=")(client.DiscoverByOrganizations(ctx, []string{"b"}, ocm.DiscoveryOptions{Clusters: new(ocm.Everything())}))
	expect("b/silent=gold")(client.DiscoverByOrganizations(ctx, []string{"b"}, ocm.DiscoveryOptions{SubscriptionStates: []string{ocm.SubscriptionStale}}))
	expect("b/plain=")(client.DiscoverBySubscriptions(ctx, []string{"sub-plain", "sub-silent"}, defaults))
	expect("")(client.DiscoverByOrganizations(ctx, nil, defaults))
	if !strings.Contains(warnings.String(), "sub-orphan") {
		t.Errorf("the incomplete subscription was dropped silently: %q", warnings.String())
	}
}

func TestDiscoveryEndsWhenNoLabelMatches(t *testing.T) {
	fake := discoverable()
	found, err := fake.Client().DiscoverByLabels(t.Context(), ocm.Eq("key", "absent"), ocm.DiscoveryOptions{})
	if requests := len(fake.Requests()) - fake.TokenRequests(); len(found) != 0 || err != nil || requests != 1 {
		t.Errorf("found %d in %d requests, %v", len(found), requests, err)
	}
}

func TestDiscoveryIsBatched(t *testing.T) {
	fake := ocmtest.New()
	for i := range 250 {
		fake.AddCluster("a", ocm.Cluster{Name: fmt.Sprint("c", i)}).Subscribe(map[string]string{"team.tier": "gold", "team.name": "x"})
	}
	found, err := fake.Client().DiscoverByLabels(t.Context(), ocm.Like("key", "team.%"), ocm.DiscoveryOptions{})
	// Each of the three listings has at most five pages, counting the empty one after a full one.
	if requests := len(fake.Requests()) - fake.TokenRequests(); len(found) != 250 || err != nil || requests > 17 {
		t.Errorf("found %d in %d requests, %v", len(found), requests, err)
	}
}

func TestAFailedDiscoveryFindsNothing(t *testing.T) {
	for _, fault := range []ocmtest.Fault{{Path: "/labels"}, {Path: "/subscriptions"}, {Path: "/clusters"}, {Path: "/labels", After: 1}} {
		fake := discoverable()
		fault.Status = http.StatusForbidden
		fake.Inject(fault)
		if found, err := fake.Client().DiscoverByLabels(t.Context(), ocm.Like("key", "team.%"), ocm.DiscoveryOptions{}); found != nil || !errors.Is(err, reconcile.ErrForbidden) {
			t.Errorf("%+v: found %d, %v", fault, len(found), err)
		}
	}
}

func TestServiceLogsAreRecognised(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := ocmtest.New().Client()
		log := ocm.ServiceLog{ClusterUUID: "u1", ServiceName: "s", Severity: ocm.SeverityModerate, Summary: "it's wrong", Description: "- a\n- b"}
		start := time.Now()
		if err := client.PostServiceLog(t.Context(), log); err != nil {
			t.Fatal(err)
		}
		expect := func(want bool, log ocm.ServiceLog, since time.Time) {
			t.Helper()
			if got, err := client.HasServiceLog(t.Context(), log, since); got != want || err != nil {
				t.Errorf("got %t, %v", got, err)
			}
		}
		reworded, elsewhere := log, log
		reworded.Description, elsewhere.ClusterUUID = "- a", "u2"
		expect(true, log, start)
		expect(false, log, start.Add(time.Second))
		expect(false, reworded, start)
		expect(false, elsewhere, start)
		if _, err := ocm.Collect(client.ServiceLogs(t.Context(), "", ocm.Everything())); !errors.Is(err, reconcile.ErrInvalid) {
			t.Errorf("the logs of no cluster gave %v", err)
		}
	})
}
