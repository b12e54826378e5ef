package integrations_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/ocmgroups"
	"github.com/qontract-go/reconcile/integrations/ocmmachinepools"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
	"github.com/qontract-go/reconcile/secretreader"
)

// Two integrations share a process, each with its own data, credentials and OCM.
func Example() {
	ctx := context.Background()
	shop, lab := fleet("shop"), fleet("lab")

	for _, integration := range []reconcile.Integration{
		ocmgroups.New(shop, ocmgroups.Options{}),
		ocmmachinepools.New(lab, ocmmachinepools.Options{}),
	} {
		if err := applyWithoutRemovals(ctx, integration); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// shop
	//   ~ add_user_to_group dedicated-admins/ana  [applied]
	// ocm-groups: 1 applied
	// lab
	//   ~ create worker  [applied]
	//       instance_type: (none) → m6i.xlarge
	//       replicas: (none) → 3
	// ocm-machine-pools: 1 applied
}

func applyWithoutRemovals(ctx context.Context, integration reconcile.Integration) error {
	plan, err := integration.Plan(ctx)
	if err != nil {
		return err
	}
	defer plan.Close()
	kept := plan.Filter(func(a reconcile.Action) bool { return a.Kind != reconcile.Removal })
	report, err := reconcile.Apply(ctx, kept, reconcile.Options{})
	return errors.Join(err, report.Render(os.Stdout, reconcile.Text))
}

// fleet has one cluster, whose OCM lacks its pool and its admin, and has an admin too many.
func fleet(name string) integrations.Env {
	fake, secrets := ocmtest.New(), &secretreader.Memory{}
	fake.AddCluster("org-1", ocm.Cluster{Name: name}).SetGroup(ocm.GroupDedicatedAdmins, "leaver")
	fake.SetCredentials("reconciler", name+"-secret")
	secrets.Seed("ocm", map[string]string{"secret": name + "-secret"})
	files := map[string]string{
		"data/ocm.yml": `
$schema: /openshift/openshift-cluster-manager-environment-1.yml
url: https://ocm.example.com
accessTokenUrl: https://sso.example.com/token
accessTokenClientId: reconciler
accessTokenClientSecret: {path: ocm, field: secret}`,
		"data/org.yml": `
$schema: /openshift/openshift-cluster-manager-1.yml
name: orchard
orgId: org-1
environment: {$ref: /ocm.yml}`,
		"data/cluster.yml": fmt.Sprintf(`
$schema: /openshift/cluster-1.yml
name: %s
ocm: {$ref: /org.yml}
spec: {product: osd}
managedGroups: [dedicated-admins]
machinePools: [{id: worker, instance_type: m6i.xlarge, replicas: 3}]`, name),
		"data/sre.yml": `
$schema: /access/role-1.yml
name: sre
access: [{cluster: {$ref: /cluster.yml}, group: dedicated-admins}]`,
		"data/ana.yml": `
$schema: /access/user-1.yml
org_username: ana
github_username: ana
roles: [$ref: /sre.yml]`,
	}

	env := integrations.Env{
		Source:     appinterface.Memory(files), // or Dir, Bundle or Server
		Secrets:    secretreader.New(secrets),
		HTTPClient: fake.HTTPClient(), // none for the real services
	}
	return env
}
