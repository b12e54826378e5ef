package terraformvpcpeerings_test

import (
	"log/slog"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/internal/awsaccount"
	"github.com/qontract-go/reconcile/integrations/internal/awsworld"
	"github.com/qontract-go/reconcile/integrations/internal/terraform/terraformtest"
	"github.com/qontract-go/reconcile/integrations/terraformvpcpeerings"
)

func TestRealTerraformAppliesAPeeringWithRoutes(t *testing.T) {
	w := emptyWorld(awsworld.Real(t, terraformvpcpeerings.Name))
	w.Build = func(env integrations.Env) *integrations.Integration {
		env.Logger = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelDebug}))
		return terraformvpcpeerings.New(env, w.opts)
	}
	// With the role's credentials, moto is another account.
	hub, east := ec2.NewFromConfig(w.Moto()), ec2.NewFromConfig(awsaccount.AssumeRole(w.Moto(), eastRole))
	createVPC := func(client *ec2.Client, cidr string) string {
		created, err := client.CreateVpc(t.Context(), &ec2.CreateVpcInput{CidrBlock: &cidr})
		w.CheckError(err)
		return *created.Vpc.VpcId
	}
	hubID, eastID := createVPC(hub, "10.9.0.0/16"), createVPC(east, "10.1.0.0/16")
	w.Account("hub", terraformtest.UID, "")
	w.declareVPC("vpc-b", "hub", "10.9.0.0/16")
	w.Edit("data/vpc-b.yml", "vpc-b", hubID)
	w.cluster("east", "10.1.0.0/16", toHub)
	w.Edit(file("east"), "manageRoutes: true", "manageRoutes: true, manageAccountRoutes: true")
	w.grant("east", terraformtest.UID)
	w.Run()

	peerings, err := hub.DescribeVpcPeeringConnections(t.Context(), &ec2.DescribeVpcPeeringConnectionsInput{})
	w.CheckError(err)
	if len(peerings.VpcPeeringConnections) != 1 {
		t.Fatalf("%d peerings", len(peerings.VpcPeeringConnections))
	}
	peering := peerings.VpcPeeringConnections[0]
	w.CheckList([]string{string(peering.Status.Code), *peering.RequesterVpcInfo.OwnerId, *peering.AccepterVpcInfo.VpcId}, "active 111122223333 "+hubID)
	checkRoute := func(client *ec2.Client, vpc, destination string) {
		tables, err := client.DescribeRouteTables(t.Context(), &ec2.DescribeRouteTablesInput{Filters: []types.Filter{{Name: new("vpc-id"), Values: []string{vpc}}}})
		w.CheckError(err)
		if !slices.ContainsFunc(tables.RouteTables[0].Routes, func(route types.Route) bool {
			return aws.ToString(route.DestinationCidrBlock) == destination && aws.ToString(route.VpcPeeringConnectionId) == *peering.VpcPeeringConnectionId
		}) {
			t.Errorf("%s has no route to %s", vpc, destination)
		}
	}
	checkRoute(hub, hubID, "10.1.0.0/16")
	checkRoute(east, eastID, "10.9.0.0/16")
	w.checkNothingPlanned()

	// Once the cluster is disabled, Terraform must overlook even a new name.
	w.Edit(file("east"), "name: to-hub", "name: renamed")
	w.Files[file("east")] += "disable: {integrations: [terraform-vpc-peerings]}"
	w.checkNothingPlanned()
}

func (w *world) checkNothingPlanned() {
	w.Helper()
	report, err := reconcile.Apply(w.Context(), w.Plan(), reconcile.Options{DryRun: true})
	w.CheckError(err)
	w.CheckLines(report)
}
