package qontractcli_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/qontract-go/reconcile/integrations/internal/awsaccount"
	"github.com/qontract-go/reconcile/internal/testenv"
	"github.com/qontract-go/reconcile/oc/octest"
)

func TestRealNetworkReportsOnMoto(t *testing.T) {
	w, url, ctx := newWorld(t), testenv.Moto(t), t.Context()
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	w.hosts[strings.TrimPrefix(url, "http://")], w.environ = client, append(w.environ, "AWS_ENDPOINT_URL="+url)
	own := aws.Config{Region: "eu-west-1", BaseEndpoint: &url, HTTPClient: client, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}
	// With the role's credentials, moto is another account.
	granted := ec2.NewFromConfig(awsaccount.AssumeRole(own, "arn:aws:iam::111111111111:role/network-mgmt"), func(o *ec2.Options) { o.Region = "us-east-1" })

	network := func(api *ec2.Client, prefix string) types.Subnet {
		vpc, err := api.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new(prefix + ".0.0/16")})
		w.CheckError(err)
		subnet, err := api.CreateSubnet(ctx, &ec2.CreateSubnetInput{VpcId: vpc.Vpc.VpcId, CidrBlock: new(prefix + ".1.0/24")})
		w.CheckError(err)
		return *subnet.Subnet
	}
	gateway := func(subnet types.Subnet) (id *string, ip string) {
		address, err := granted.AllocateAddress(ctx, &ec2.AllocateAddressInput{Domain: types.DomainTypeVpc})
		w.CheckError(err)
		created, err := granted.CreateNatGateway(ctx, &ec2.CreateNatGatewayInput{SubnetId: subnet.SubnetId, AllocationId: address.AllocationId})
		w.CheckError(err)
		return created.NatGateway.NatGatewayId, *address.PublicIp
	}
	blue, green := network(granted, "10.1"), network(ec2.NewFromConfig(own), "10.2")
	_, first := gateway(blue)
	_, second := gateway(blue)
	gateway(network(granted, "10.8"))
	deleted, _ := gateway(blue)
	_, err := granted.DeleteNatGateway(ctx, &ec2.DeleteNatGatewayInput{NatGatewayId: deleted})
	w.CheckError(err)
	_, err = granted.CreateNatGateway(ctx, &ec2.CreateNatGatewayInput{SubnetId: blue.SubnetId, ConnectivityType: types.ConnectivityTypePrivate})
	w.CheckError(err)

	ips := strings.Join(slices.Sorted(slices.Values([]string{first, second})), ", ")
	w.expect("get clusters-egress-ips", 0, "blue "+ips+"\n")
	w.expect("get clusters-network", 0, "blue 111111111111 "+*blue.VpcId, *blue.AvailabilityZoneId+" "+ips+"\n",
		"green 022222222222 "+*green.VpcId, *green.AvailabilityZoneId+"\n")
}

func TestRealRootOwner(t *testing.T) {
	w, kube := newWorld(t), testenv.Kubernetes(t)
	w.hosts[strings.TrimPrefix(kube.URL, "https://")] = kube.HTTPClient
	w.config = strings.NewReplacer(w.blue.URL(), kube.URL, octest.Token, testenv.KubeAdminToken).Replace(config)
	w.Edit("data/blue.yml", w.blue.URL(), kube.URL)

	const pod = `"spec": {"containers": [{"name": "web", "image": "web"}]}`
	kube.AddNamespaces(t, "shop")
	_, _ = kube.Send(t.Context(), http.MethodPost, "/api/v1/namespaces/shop/serviceaccounts", `{"metadata": {"name": "default"}}`)
	kube.Must(t, http.MethodPost, "/apis/apps/v1/namespaces/shop/replicasets", `{
		"metadata": {"name": "web-1", "ownerReferences": [{"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "uid": "a", "controller": true}]},
		"spec": {"selector": {"matchLabels": {"app": "web"}}, "template": {"metadata": {"labels": {"app": "web"}}, `+pod+`}}}`)
	kube.Must(t, http.MethodPost, "/api/v1/namespaces/shop/pods", `{"metadata": {"name": "web-1-a", "ownerReferences": [
		{"apiVersion": "v1", "kind": "ConfigMap", "name": "gone", "uid": "b"}, {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web-1", "uid": "c"}]}, `+pod+`}`)

	w.expect("get root-owner blue shop Pod web-1-a", 0, "\nkind: ReplicaSet\n", "replicas: 1\n")
	w.expect("get root-owner blue shop Pdo web-1-a", 1, "2>Pdo")
}
