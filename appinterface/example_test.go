package appinterface_test

import (
	"context"
	"fmt"
	"log"

	"github.com/qontract-go/reconcile/appinterface"
)

func ExampleDir() {
	ctx, checkout := context.Background(), "../examples/demo/sample"

	type cluster struct {
		Path   string            `gql:"path"`
		Name   string            `gql:"name,required"`
		Labels appinterface.JSON `gql:"labels"`
		Spec   struct {
			Version string `gql:"version"`
			OSD     *struct {
				Storage int `gql:"storage"`
			} `gql:"on=ClusterSpecOSD_v1,when=product:osd"`
		} `gql:"spec"`
		Namespaces []struct {
			Name string `gql:"name"`
		} `gql:"namespaces,from=/openshift/namespace-1.yml,via=cluster"`
	}

	data, err := appinterface.Dir(checkout, appinterface.Options{}).Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	clusters, err := appinterface.NewQuery[cluster]("clusters_v1", "/openshift/cluster-1.yml").List(ctx, data)
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range clusters {
		if c.Spec.OSD != nil {
			fmt.Println(c.Path, c.Spec.Version, c.Spec.OSD.Storage)
		}
	}
	// Output:
	// /clusters/prod-eu.yml 4.17.12 100
	// /clusters/prod-us.yml 4.17.12 100
	// /clusters/staging.yml 4.18.4 100
	// /clusters/tooling.yml 4.17.12 100
}
