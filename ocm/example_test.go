package ocm_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
)

func Example() {
	fake := ocmtest.New()
	fake.AddCluster("org-1", ocm.Cluster{Name: "prod-1"}).SetGroup(ocm.GroupDedicatedAdmins, "ana")
	fake.AddCluster("org-1", ocm.Cluster{Name: "lab-1"})

	// Against the real service, give its addresses and your credentials, and no HTTPClient.
	client, err := ocm.New(fake.Config(), ocm.Options{HTTPClient: fake.HTTPClient()})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	for cluster, err := range client.Clusters(ctx, ocm.And(ocm.Managed(), ocm.Like("name", "prod-%"))) {
		if err != nil {
			log.Fatal(err)
		}
		if err := client.Cluster(cluster.ID).AddGroupUser(ctx, ocm.GroupDedicatedAdmins, "bo"); err != nil {
			log.Fatal(err)
		}
		groups, err := client.Cluster(cluster.ID).Groups(ctx)
		fmt.Println(cluster.Name, groups, err)
	}
	// Output: prod-1 [{dedicated-admins [ana bo]} {cluster-admins []}] <nil>
}

func ExampleFilter() {
	searches, err := ocm.And(ocm.Eq("state", "ready"), ocm.In("name", "o'hara", "blue")).Searches()
	fmt.Println(searches, err)
	// Output: [name in ('blue','o''hara') and state='ready'] <nil>
}

func ExampleError() {
	_, err := ocmtest.New().Client().Cluster("gone").Get(context.Background())
	if refusal, ok := errors.AsType[*ocm.Error](err); ok {
		fmt.Println(refusal.Code, errors.Is(err, reconcile.ErrNotFound))
	}
	// Output: CLUSTERS-MGMT-404 true
}

func ExampleMap() {
	fake := ocmtest.New()
	fake.AddCluster("org-1", ocm.Cluster{Name: "blue"})
	fake.AddCluster("org-1", ocm.Cluster{Name: "green", State: "installing"})

	clusters := ocm.NewMap(
		[]ocm.Organization{{Name: "harbor", ID: "org-1", Config: fake.Config()}},
		ocm.Options{HTTPClient: fake.HTTPClient()},
	)
	for _, name := range []string{"blue", "green", "red"} {
		entry, err := clusters.Cluster(context.Background(), "harbor", name)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(name, entry.Presence)
	}
	// Output:
	// blue ready
	// green pending
	// red absent
}
