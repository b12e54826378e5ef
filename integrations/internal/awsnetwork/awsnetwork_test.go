package awsnetwork_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/qontract-go/reconcile/integrations/internal/awsaccount"
	"github.com/qontract-go/reconcile/integrations/internal/awsnetwork"
	"github.com/qontract-go/reconcile/internal/fakehttp"
	"github.com/qontract-go/reconcile/internal/testenv"
	"github.com/qontract-go/reconcile/ocm"
)

func config() aws.Config {
	return aws.Config{Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestEgressIPsArePagedDistinctAndSortedAsText(t *testing.T) {
	gateway := func(state, address string) string {
		return fmt.Sprintf("<item><state>%s</state><natGatewayAddressSet><item>%s</item></natGatewayAddressSet></item>", state, address)
	}
	public := func(ip string) string { return "<publicIp>" + ip + "</publicIp>" }
	pages := map[string]string{
		"":     "<nextToken>more</nextToken><natGatewaySet>" + gateway("available", public("203.0.113.9")) + gateway("available", "<privateIp>10.0.0.1</privateIp>"),
		"more": "<natGatewaySet>" + gateway("available", public("203.0.113.10")) + gateway("pending", public("203.0.113.9")) + gateway("deleted", public("203.0.113.1")),
	}
	c := config()
	c.HTTPClient = fakehttp.New(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "<DescribeNatGatewaysResponse>", pages[r.FormValue("NextToken")], "</natGatewaySet></DescribeNatGatewaysResponse>")
	})).HTTPClient()
	if got := strings.Join(must(awsnetwork.New(c, "us-east-1").EgressIPs(t.Context(), "vpc-a")), ", "); got != "203.0.113.10, 203.0.113.9" {
		t.Error(got)
	}
}

func TestLookUpsOnMotoStayInTheirVPC(t *testing.T) {
	ctx, c := t.Context(), config()
	c.BaseEndpoint = new(testenv.Moto(t))
	admin := ec2.NewFromConfig(c)
	addVPC := func(prefix, zone string, withGateway bool) (ip string) {
		vpc := must(admin.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new(prefix + ".0.0/16")})).Vpc
		subnet := must(admin.CreateSubnet(ctx, &ec2.CreateSubnetInput{VpcId: vpc.VpcId, CidrBlock: new(prefix + ".0.0/24"), AvailabilityZoneId: &zone})).Subnet
		if !withGateway {
			return ""
		}
		address := must(admin.AllocateAddress(ctx, &ec2.AllocateAddressInput{Domain: "vpc"}))
		must(admin.CreateNatGateway(ctx, &ec2.CreateNatGatewayInput{SubnetId: subnet.SubnetId, AllocationId: address.AllocationId}))
		return *address.PublicIp
	}
	want := map[string]string{
		"10.1.0.0/16": "[" + addVPC("10.1", "use1-az1", true) + "] [use1-az1]",
		"10.2.0.0/16": "[" + addVPC("10.2", "use1-az2", true) + "] [use1-az2]",
		"10.3.0.0/16": "[" + addVPC("10.3", "use1-az4", false) + "] [use1-az4]",
	}
	client := awsnetwork.New(c, "us-east-1")
	for cidr, want := range want {
		vpc, found, err := client.FindVPC(ctx, cidr)
		if !found {
			t.Fatal(cidr, err)
		}
		if got := fmt.Sprint(must(client.EgressIPs(ctx, vpc.ID)), must(client.ZoneIDs(ctx, vpc.ID))); got != want {
			t.Errorf("%s has %s, want %s", cidr, got, want)
		}
	}
}

func TestGrantedRole(t *testing.T) {
	account := awsaccount.Account{UID: "999988887777", TerraformUsername: "terraform"}
	grant := func(user, state, query string) ocm.AccessGrant {
		return ocm.AccessGrant{
			UserARN: "arn:aws:iam::999988887777:user/" + user, Role: ocm.Ref{ID: ocm.AccessNetworkMgmt}, State: state, ConsoleURL: "https://signin.aws.test/switchrole?" + query,
		}
	}
	grants := []ocm.AccessGrant{
		grant("other", ocm.GrantReady, "account=1&roleName=other"),
		grant("terraform", ocm.GrantFailed, "account=1&roleName=failed"),
		grant("terraform", ocm.GrantPending, ""),
		grant("terraform", ocm.GrantReady, "roleName=net-x&account=111122223333&displayName=east"),
	}
	if arn, found := awsnetwork.GrantedRole(grants, account); !found || arn != "arn:aws:iam::111122223333:role/net-x" {
		t.Error(arn)
	}
	if arn, found := awsnetwork.GrantedRole(grants[:3], account); found {
		t.Error(arn)
	}
}
