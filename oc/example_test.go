package oc_test

import (
	"context"
	"fmt"
	"log"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/oc"
	"github.com/qontract-go/reconcile/oc/octest"
)

func ExampleEngine() {
	ctx := context.Background()
	cluster := octest.New("prod", "shop") // for a real one, oc.NewMap or oc.MapOf
	settings, err := oc.Parse([]byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: blue}}"))
	if err != nil {
		log.Fatal(err)
	}

	engine := oc.Engine{Integration: "shop-settings", Version: "1.0.0", Clusters: octest.Map(cluster)}
	plan := reconcile.NewPlan(engine.Integration)
	err = engine.Plan(ctx, plan, []oc.Namespace{{Cluster: "prod", Name: "shop", Types: []string{"ConfigMap"}, Objects: []oc.Object{settings}}})
	if err != nil {
		log.Fatal(err)
	}
	_, err = reconcile.Apply(ctx, plan, reconcile.Options{})
	fmt.Println(plan.Actions(), err, cluster.Get("ConfigMap", "shop", "settings").Text("data", "colour"))
	// Output: [apply prod shop/ConfigMap/settings] <nil> blue
}
