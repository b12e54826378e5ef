package main

import (
	"testing"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/kit/nskit"
	"github.com/qontract-go/reconcile/oc/octest"
	"github.com/qontract-go/reconcile/secretreader"
)

func TestANamespaceLearnsItsApp(t *testing.T) {
	cluster, secrets := octest.New("prod", "web"), &secretreader.Memory{}
	secrets.Seed("prod", map[string]string{"server": cluster.URL(), "token": octest.Token})
	appInfo := newAppInfo(integrations.Env{
		Secrets: secretreader.New(secrets), HTTPClient: octest.HTTPClient(cluster),
		Source: appinterface.Memory(map[string]string{
			"data/prod.yml": "$schema: /openshift/cluster-1.yml\nname: prod\nautomationToken: {path: prod, field: token}\nserverUrl: " + cluster.URL(),
			"data/shop.yml": "$schema: /app-sre/app-1.yml\nname: shop",
			"data/web.yml":  "$schema: /openshift/namespace-1.yml\nname: web\ncluster: {$ref: /prod.yml}\napp: {$ref: /shop.yml}",
		}),
	}, nskit.Options{})

	for _, want := range []int{1, 0} { // the second run has nothing to do
		plan, err := appInfo.Plan(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer plan.Close()
		if _, err := reconcile.Apply(t.Context(), plan, reconcile.Options{}); err != nil || len(plan.Actions()) != want {
			t.Fatalf("got %v and %v, want %d actions", err, plan.Actions(), want)
		}
	}
	if app := cluster.Get("ConfigMap", "web", "app-info").Text("data", "app"); app != "shop" {
		t.Errorf("the app is %q", app)
	}
}
