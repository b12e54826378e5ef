package ocmtest_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
)

func Example() {
	fake := ocmtest.New()
	blue := fake.AddCluster("org-1", ocm.Cluster{Name: "blue"})
	blue.MachinePools().Put(ocm.MachinePool{ID: "infra", InstanceType: "m5.xlarge", Replicas: new(3)})
	fake.Inject(ocmtest.Fault{Method: http.MethodPatch, Path: blue.Path(), Status: http.StatusForbidden, Times: 1})

	pools := fake.Client().Cluster(blue.ID()).MachinePools()
	for range 2 {
		_, err := pools.Update(context.Background(), ocm.MachinePool{ID: "infra", Replicas: new(0)})
		fmt.Println(errors.Is(err, reconcile.ErrForbidden), *blue.MachinePools().List()[0].Replicas)
	}
	fmt.Println(fake.Writes()[1].Body)
	// Output:
	// true 3
	// false 0
	// {"id":"infra","replicas":0}
}

// listNames asks as any other client would.
func listNames(t *testing.T, fake *ocmtest.Server, query url.Values) (status int, names []string) {
	t.Helper()
	token, err := fake.Client().AccessToken(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	request, _ := http.NewRequest(http.MethodGet, "https://anywhere.test/api/clusters_mgmt/v1/clusters?"+query.Encode(), nil)
	request.Header.Set("Authorization", "Bearer "+token.Reveal())
	reply, err := fake.HTTPClient().Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	var page struct{ Items []ocm.Cluster }
	if err := json.NewDecoder(reply.Body).Decode(&page); err != nil {
		t.Fatal(err)
	}
	for _, cluster := range page.Items {
		names = append(names, cluster.Name)
	}
	return reply.StatusCode, names
}

func TestSearches(t *testing.T) {
	fake := ocmtest.New()
	fake.AddCluster("one", ocm.Cluster{Name: "a.b", FIPS: true})
	fake.AddCluster("one", ocm.Cluster{Name: "axb", State: "installing"})
	fake.AddCluster("two", ocm.Cluster{Name: "O'Hara"})
	for search, want := range map[string]string{
		"organization.id = 'one' AND state <> 'ready'":       "axb",
		"name='O''Hara' or state='ready' and fips='true'":    "O'Hara a.b",
		"(name='O''Hara' or state='ready') and fips='false'": "O'Hara",
		"name like 'a.%'":               "a.b",
		"name like 'a_b'":               "a.b axb",
		"name ilike 'o''h%'":            "O'Hara",
		"name in ('axb', 'nope')":       "axb",
		"name >= 'a' and name <= 'a.b'": "a.b",
		"name like 'o'%'":               "400",
		"name = axb":                    "400",
		"name in ()":                    "400",
		"(name='axb'":                   "400",
		strings.Repeat("(", 200) + "id=''" + strings.Repeat(")", 200): "400",
	} {
		status, names := listNames(t, fake, url.Values{"search": {search}, "order": {"name"}})
		if status != http.StatusOK {
			names = []string{fmt.Sprint(status)}
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: got %q, want %q", search, got, want)
		}
	}
}

func TestUnorderedPagesRepeatAndDropItems(t *testing.T) {
	fake := ocmtest.New()
	for i := range 200 {
		fake.AddCluster("org", ocm.Cluster{Name: fmt.Sprint(i)})
	}
	for order, whole := range map[string]bool{"": false, "creation_timestamp": true} {
		_, first := listNames(t, fake, url.Values{"order": {order}})
		_, second := listNames(t, fake, url.Values{"order": {order}, "page": {"2"}})
		distinct := slices.Compact(slices.Sorted(slices.Values(append(first, second...))))
		if (len(distinct) == 200) != whole {
			t.Errorf("order %q gave %d distinct clusters", order, len(distinct))
		}
	}
}

func TestUpdateKeepsTheClusterInItsOrganization(t *testing.T) {
	fake := ocmtest.New()
	fake.AddCluster("org", ocm.Cluster{Name: "blue", FIPS: true}).Update(func(c *ocm.Cluster) { c.Name, c.FIPS = "green", false })
	if _, names := listNames(t, fake, url.Values{"search": {"organization.id='org' and fips='false'"}}); !slices.Equal(names, []string{"green"}) {
		t.Errorf("got %v", names)
	}
}
