package main

import (
	"context"

	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/kit/ocmkit"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
	"github.com/qontract-go/reconcile/secretreader"
)

type cluster struct {
	ocmkit.Cluster
	Spec struct {
		Product    string `gql:"product"`
		HyperShift bool   `gql:"hypershift"`
	} `gql:"spec"`
	AddOns []struct {
		Name string `gql:"name"`
	} `gql:"addons"`
}

// record is what OCM knows of the cluster.
func (c cluster) record() ocm.Cluster {
	record := ocm.Cluster{ID: c.Created.ID, Name: c.Name}
	if c.Spec.Product == ocm.ProductROSA {
		record.Product.ID, record.HyperShift.Enabled = ocm.ProductROSA, c.Spec.HyperShift
	}
	return record
}

// driftedFleet returns an Env in which every address leads to a fake OCM. The fake has the
// checkout's clusters, as declared but for some drift.
func driftedFleet(ctx context.Context, source appinterface.Source) (integrations.Env, error) {
	data, err := source.Open(ctx)
	if err != nil {
		return integrations.Env{}, err
	}
	clusters, err := appinterface.NewQuery[cluster]("clusters_v1", "/openshift/cluster-1.yml").List(ctx, data)
	if err != nil {
		return integrations.Env{}, err
	}
	fake, secrets := ocmtest.New(), madeUpSecrets{}
	var live []*ocmtest.Cluster
	for _, c := range clusters {
		if c.OCM == nil {
			continue
		}
		live = append(live, fake.AddCluster(c.OCM.ID, c.record()))
		for _, addOn := range c.AddOns {
			fake.AddOns().Put(ocm.AddOn{ID: addOn.Name})
		}
		secrets.add(c.OCM.ClientSecret)
		if c.OCM.Environment != nil {
			secrets.add(c.OCM.Environment.ClientSecret)
		}
	}
	env := integrations.Env{Source: data, Secrets: secretreader.New(secrets), HTTPClient: fake.HTTPClient()}

	// The integrations themselves bring the empty clusters in line.
	for _, integration := range fleetIntegrations(env) {
		if _, err := run(ctx, integration, false); err != nil {
			return env, err
		}
	}
	// Few enough for the deletion budget, however large the fleet.
	for i, c := range live[:min(len(live), 3)] {
		driftMembers(i, c)
	}
	if len(live) > 0 {
		driftPoolsAndAddOns(live[0])
	}
	return env, nil
}

// driftMembers does what people do by hand: it leaves a guest behind, or removes a member by mistake.
func driftMembers(i int, c *ocmtest.Cluster) {
	members := c.GroupUsers(ocm.GroupDedicatedAdmins)
	if i != 1 && len(members) > 0 {
		members = members[1:]
	}
	if i != 2 {
		members = append(members, "former-contractor")
	}
	c.SetGroup(ocm.GroupDedicatedAdmins, members...)
}

// driftPoolsAndAddOns shrinks a pool, leaves a load test's pool running, and uninstalls an add-on.
func driftPoolsAndAddOns(c *ocmtest.Cluster) {
	if pools := c.MachinePools().List(); len(pools) > 0 {
		shrunk := pools[len(pools)-1]
		shrunk.Replicas, shrunk.Autoscaling = new(1), nil
		c.MachinePools().Put(shrunk, ocm.MachinePool{ID: "load-test", InstanceType: "c6i.8xlarge", Replicas: new(12)})
	}
	if addOns := c.AddOns().List(); len(addOns) > 0 {
		c.AddOns().Delete(addOns[0].ID)
	}
}

// madeUpSecrets has every version of the secrets that were added.
type madeUpSecrets map[string]map[string]secretreader.Value

func (s madeUpSecrets) add(ref *secretreader.Ref) {
	if ref == nil {
		return
	}
	if s[ref.Path] == nil {
		s[ref.Path] = map[string]secretreader.Value{}
	}
	s[ref.Path][ref.Field] = secretreader.NewValue("demo") // which is valid base64 too
}

func (s madeUpSecrets) Fetch(_ context.Context, path string, _ int) (secretreader.Secret, error) {
	return secretreader.Secret{Fields: s[path]}, nil
}
