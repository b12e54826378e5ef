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
		live = append(live, fake.AddCluster(c.OCM.ID, ocm.Cluster{ID: c.Created.ID, Name: c.Name}))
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
		drift(i, c)
	}
	return env, nil
}

// drift does what people do by hand: it leaves a guest behind, or removes a member by mistake.
func drift(i int, c *ocmtest.Cluster) {
	members := c.GroupUsers(ocm.GroupDedicatedAdmins)
	if i != 1 && len(members) > 0 {
		members = members[1:]
	}
	if i != 2 {
		members = append(members, "former-contractor")
	}
	c.SetGroup(ocm.GroupDedicatedAdmins, members...)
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
