package ocm_test

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
)

func onPage(number string) func(ocmtest.Request) bool {
	return func(r ocmtest.Request) bool { return r.Query.Get("page") == number }
}

func listIDs(t *testing.T, fake *ocmtest.Server, filter ocm.Filter) ([]string, error) {
	clusters, err := ocm.Collect(fake.Client().Clusters(t.Context(), filter))
	var found []string
	for _, c := range clusters {
		found = append(found, c.ID)
	}
	return found, err
}

func TestServerReshufflesUnorderedPagesThenPageTwoFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := fleet(250)
		found, err := listIDs(t, fake, ocm.Managed())
		check(t, err)
		equal(t, found, ids(250))

		fake.Inject(ocmtest.Fault{Match: onPage("2")})
		found, err = listIDs(t, fake, ocm.Managed())
		is(t, err, reconcile.ErrUnavailable)
		equal(t, found, nil)
	})
}

func TestServerCapsPagesAtFifty(t *testing.T) {
	for _, clusters := range []int{49, 50, 51, 100, 230, 1000} {
		fake := fleet(clusters)
		fake.SetMaxPageSize(50)
		found, err := listIDs(t, fake, ocm.Everything())
		check(t, err)
		equal(t, found, ids(clusters))
	}
}

func TestLaterPagesAreFetchedTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := fleet(1000)
		fake.SetLatency(time.Second)
		start := time.Now()
		found, err := listIDs(t, fake, ocm.Managed())
		check(t, err)
		equal(t, found, ids(1000))
		equal(t, reads(fake), 11)
		equal(t, time.Since(start), 3*time.Second) // the token, the first page, the rest
	})
}

func TestAListingThatEndsBelowItsTotalFails(t *testing.T) {
	for name, body := range map[string]string{
		"no items":      `{"page":2,"size":0,"total":150}`,
		"a repeat":      `{"page":2,"size":1,"total":150,"items":[{"id":"c0000"}]}`,
		"a login page":  `<html>Log in</html>`,
		"an empty body": ``,
	} {
		fake := fleet(150)
		fake.Inject(ocmtest.Fault{Match: onPage("2"), Status: http.StatusOK, Body: body})
		if found, err := listIDs(t, fake, ocm.Managed()); err == nil || found != nil {
			t.Errorf("%s: %d clusters, error %v", name, len(found), err)
		}
	}
}

func TestAClusterThatSlipsBetweenPagesFailsTheListing(t *testing.T) {
	fake := fleet(150)
	var last error
	for cluster, err := range fake.Client().Clusters(t.Context(), ocm.Managed()) {
		if last = err; cluster.ID == "c0000" {
			fake.Cluster("c0000").Delete()
		}
	}
	is(t, last, reconcile.ErrUnavailable)
}

func TestLeavingTheLoopStopsTheRequests(t *testing.T) {
	fake := fleet(250)
	for _, err := range fake.Client().Clusters(t.Context(), ocm.In("id", ids(250)...)) {
		check(t, err)
		break
	}
	equal(t, reads(fake), 1)
}
