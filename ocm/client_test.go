package ocm_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
	"github.com/qontract-go/reconcile/secretreader"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func is(t *testing.T, err, category error) {
	t.Helper()
	if !errors.Is(err, category) {
		t.Fatalf("got error %v, want %v", err, category)
	}
}

// fleet has clusters c0000 and so on, each with its name for an id, in organization "org".
func fleet(clusters int) *ocmtest.Server {
	fake := ocmtest.New()
	for _, id := range ids(clusters) {
		fake.AddCluster("org", ocm.Cluster{ID: id, Name: id})
	}
	return fake
}

func reads(fake *ocmtest.Server) int {
	return len(fake.Requests()) - fake.TokenRequests() - len(fake.Writes())
}

func readTogether(ctx context.Context, client *ocm.Client, calls int) []error {
	errs := make([]error, calls)
	var all sync.WaitGroup
	for i := range calls {
		all.Go(func() { _, errs[i] = client.Cluster("c0000").Get(ctx) })
	}
	all.Wait()
	return errs
}

func TestTokenExpiresWithTwentyCallsWaitingThenCredentialsAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := fleet(1)
		fake.SetLatency(20 * time.Millisecond)
		client, err := ocm.New(fake.Config(), ocm.Options{HTTPClient: fake.HTTPClient(), Concurrency: 20})
		check(t, err)
		check(t, errors.Join(readTogether(t.Context(), client, 20)...))
		equal(t, fake.TokenRequests(), 1)

		fake.ExpireTokens()
		check(t, errors.Join(readTogether(t.Context(), client, 20)...))
		equal(t, fake.TokenRequests(), 2)

		fake.ExpireTokens()
		fake.SetCredentials(fake.Config().ClientID, "rotated")
		for _, err := range readTogether(t.Context(), client, 200) {
			is(t, err, reconcile.ErrForbidden)
			if !strings.Contains(err.Error(), `as "ocmtest": the credentials were refused`) {
				t.Fatalf("unclear error: %v", err)
			}
		}
		equal(t, fake.TokenRequests(), 3)

		fake.SetCredentials(fake.Config().ClientID, fake.Config().ClientSecret.Reveal())
		time.Sleep(time.Minute)
		check(t, errors.Join(readTogether(t.Context(), client, 1)...))
	})
}

func TestTokenIsRenewedShortlyBeforeItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := fleet(1)
		fake.SetTokenLifetime(5 * time.Minute)
		client := fake.Client()
		for range 10 {
			check(t, errors.Join(readTogether(t.Context(), client, 1)...))
			time.Sleep(59 * time.Second)
		}
		equal(t, fake.TokenRequests(), 2)
		equal(t, reads(fake), 10)
	})
}

func TestAnAPIThatRefusesEveryTokenCostsOneMoreGrant(t *testing.T) {
	fake := fleet(1)
	fake.Inject(ocmtest.Fault{Method: http.MethodGet, Status: http.StatusUnauthorized})
	for _, err := range readTogether(t.Context(), fake.Client(), 100) {
		is(t, err, reconcile.ErrForbidden)
	}
	equal(t, fake.TokenRequests(), 2)
}

func TestTokenEndpointFailures(t *testing.T) {
	for name, c := range map[string]struct {
		fault ocmtest.Fault
		want  error
	}{
		"passing outage": {ocmtest.Fault{Status: 502, Times: 2}, nil},
		"lost reply":     {ocmtest.Fault{Drop: true, Times: 1}, nil},
		"lasting outage": {ocmtest.Fault{Status: 500}, reconcile.ErrUnavailable},
		"wrong address":  {ocmtest.Fault{Status: 404}, reconcile.ErrInvalid},
		"quoted secret":  {ocmtest.Fault{Status: 400, Body: `{"error":"invalid_client","error_description":"bad ocmtest-client-secret"}`}, reconcile.ErrForbidden},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				fake := fleet(1)
				c.fault.Path = "/token"
				fake.Inject(c.fault)
				_, err := fake.Client().Cluster("c0000").Get(t.Context())
				is(t, err, c.want)
				if err != nil && (errors.Is(err, reconcile.ErrNotFound) || strings.Contains(err.Error(), "ocmtest-client-secret")) {
					t.Errorf("misleading or leaking error: %v", err)
				}
			})
		})
	}
}

func TestConnectionDropsAfterAPostAndAfterAGet(t *testing.T) {
	fake := fleet(1)
	server := httptest.NewServer(fake)
	defer server.Close()
	config := fake.Config()
	config.URL, config.TokenURL = server.URL+"/", server.URL+"/any/path"
	client, err := ocm.New(config, ocm.Options{})
	check(t, err)
	cluster := client.Cluster("c0000")

	fake.Inject(ocmtest.Fault{Path: "/users", Drop: true, Times: 1})
	is(t, cluster.AddGroupUser(t.Context(), ocm.GroupClusterAdmins, "ana"), reconcile.ErrOutcomeUnknown)
	equal(t, len(fake.Writes()), 1)

	fake.Inject(ocmtest.Fault{Drop: true, Times: 1})
	groups, err := cluster.Groups(t.Context(), ocm.GroupClusterAdmins)
	check(t, err)
	equal(t, groups, []ocm.Group{{ID: ocm.GroupClusterAdmins, Users: []string{"ana"}}})
	equal(t, reads(fake), 2)
}

func TestWritesAreRepeatedOnlyWhenUnprocessed(t *testing.T) {
	for status, sent := range map[int]int{401: 2, 429: 2, 503: 2, 500: 1, 502: 1, 404: 1, 200: 1} {
		synctest.Test(t, func(t *testing.T) {
			fake := fleet(1)
			fake.Inject(ocmtest.Fault{Path: "/users", Status: status, Times: 1})
			err := fake.Client().Cluster("c0000").AddGroupUser(t.Context(), ocm.GroupClusterAdmins, "ana")
			if len(fake.Writes()) != sent || (err == nil) != (sent == 2 || status == 200) {
				t.Errorf("status %d: sent %d times, error %v", status, len(fake.Writes()), err)
			}
		})
	}
}

func TestErrors(t *testing.T) {
	const prefix = "GET /api/clusters_mgmt/v1/clusters/c0000: "
	for _, c := range []struct {
		status   int
		body     string
		category error
		want     string
	}{
		{404, `{"id":"404","code":"CLUSTERS-MGMT-404","reason":"No such\ncluster","operation_id":"op-1","details":[1]}`,
			reconcile.ErrNotFound, `status 404 CLUSTERS-MGMT-404: No such\ncluster (operation op-1)`},
		{403, "<html>Denied: ocmtest-token-1</html>\n", reconcile.ErrForbidden, "status 403: <html>Denied: [redacted]</html>"},
		{409, "", reconcile.ErrConflict, "status 409: Conflict"},
		{400, strings.Repeat("é", 9999), reconcile.ErrInvalid, "status 400: " + strings.Repeat("é", 500)},
	} {
		fake := fleet(1)
		fake.Inject(ocmtest.Fault{Method: http.MethodGet, Status: c.status, Body: c.body})
		_, err := fake.Client().Cluster("c0000").Get(t.Context())
		is(t, err, c.category)
		equal(t, err.Error(), prefix+c.want)
	}
}

func TestBadConfigurationIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(*ocm.Config){
		"OCM URL":   func(c *ocm.Config) { c.URL = "api.ocm.test" },
		"token URL": func(c *ocm.Config) { c.TokenURL = "" },
		"client id": func(c *ocm.Config) { c.ClientID = "" },
		"secret":    func(c *ocm.Config) { c.ClientSecret = secretreader.Value{} },
	} {
		config := ocmtest.New().Config()
		spoil(&config)
		if _, err := ocm.New(config, ocm.Options{}); !errors.Is(err, reconcile.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
}

func TestConcurrencyLimitAndRequestHook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := fleet(1)
		fake.SetLatency(time.Second)
		seen := make(chan string, 20)
		client, err := ocm.New(fake.Config(), ocm.Options{
			HTTPClient: fake.HTTPClient(), Concurrency: 3,
			OnRequest: func(r ocm.RequestInfo) { seen <- r.Method + " " + r.ClientID },
		})
		check(t, err)
		start := time.Now()
		check(t, errors.Join(readTogether(t.Context(), client, 12)...))
		equal(t, time.Since(start), (1+12/3)*time.Second)
		equal(t, len(seen), 12)
		equal(t, <-seen, "GET ocmtest")
	})
}

func TestGroupsTakeOneRequestUnlessTheirUsersAreNotEmbeddedWhole(t *testing.T) {
	for name, c := range map[string]struct {
		members, reads int
		linked         bool
	}{
		"empty": {0, 1, false}, "embedded": {99, 1, false}, "cut off": {150, 3, false}, "linked": {2, 2, true},
	} {
		t.Run(name, func(t *testing.T) {
			fake := fleet(1)
			fake.SetLinkedUsers(c.linked)
			fake.Cluster("c0000").SetGroup(ocm.GroupClusterAdmins, ids(c.members)...)
			groups, err := fake.Client().Cluster("c0000").Groups(t.Context(), ocm.GroupClusterAdmins, "missing")
			check(t, err)
			equal(t, groups, []ocm.Group{{ID: ocm.GroupClusterAdmins, Users: ids(c.members)}})
			equal(t, reads(fake), c.reads)
		})
	}
}

func TestNamesStayTextInPaths(t *testing.T) {
	fake := fleet(1)
	cluster := fake.Client().Cluster("c0000")
	for _, user := range []string{"a/../b", "a?b#c", "100%", "zoë smith"} {
		check(t, cluster.AddGroupUser(t.Context(), ocm.GroupClusterAdmins, user))
		equal(t, fake.Cluster("c0000").GroupUsers(ocm.GroupClusterAdmins), []string{user})
		check(t, cluster.RemoveGroupUser(t.Context(), ocm.GroupClusterAdmins, user))
	}
	fake.ClearRequests()
	for _, user := range []string{"", ".", ".."} {
		is(t, cluster.RemoveGroupUser(t.Context(), ocm.GroupClusterAdmins, user), reconcile.ErrInvalid)
	}
	equal(t, len(fake.Requests()), 0)
}

func TestARefusalDoesNotQuoteAProvidersSecret(t *testing.T) {
	fake := fleet(1)
	fake.Inject(ocmtest.Fault{Path: "/identity_providers", Status: 400, Body: `{"reason":"'hunter2' is too short"}`})
	_, err := fake.Client().Cluster("c0000").IdentityProviders().Create(t.Context(), ocm.IdentityProvider{
		GitHub: ocm.GitHubProvider{ClientSecret: secretreader.NewValue("hunter2")},
	})
	is(t, err, reconcile.ErrInvalid)
	if !strings.HasSuffix(err.Error(), "'[redacted]' is too short") {
		t.Error(err)
	}
}
