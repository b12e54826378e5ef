package reports_test

import (
	"context"
	"fmt"
	"log"

	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/reports"
)

func ExampleClusters() {
	ctx, checkout := context.Background(), "../../examples/demo/sample"

	env, err := cli.OpenEnv(ctx, cli.EnvOptions{Data: checkout}) // and Config, for a report that needs secrets
	if err != nil {
		log.Fatal(err)
	}
	clusters, err := reports.Clusters(ctx, env, reports.Options{Cluster: "prod-eu"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(clusters[0].Spec.Region, clusters[0].ThanosQuerierURL)
	// Output: eu-west-1 https://thanos-querier.prod-eu.example.com
}
