package terraform_test

import (
	"testing"

	"github.com/qontract-go/reconcile/integrations/internal/terraform"
	"github.com/qontract-go/reconcile/integrations/internal/terraform/terraformtest"
)

func TestStateOfAnotherIntegrationIsRefused(t *testing.T) {
	copied := terraform.StateKey{Integration: "aws-saml-roles", Key: "dev.tfstate"}
	for name, c := range map[string]struct {
		listed       []terraform.StateKey
		bucket, want string
	}{
		"both are listed":     {listed: []terraform.StateKey{{Integration: "terraform-resources", Key: "dev.tfstate"}, copied}, want: "aws-saml-roles and terraform-resources the same"},
		"one is in the token": {listed: []terraform.StateKey{copied}, bucket: terraformtest.Bucket, want: "aws-saml-roles and terraform_resources the same"},
		"the buckets differ":  {listed: []terraform.StateKey{copied}, bucket: "other"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.env.Name, w.opts.EnableDeletion = "aws-saml-roles", true
			w.secrets.Seed("aws/dev", map[string]string{
				"aws_access_key_id": "a", "aws_secret_access_key": "b", "bucket": c.bucket, "region": "us-east-1", "terraform_resources_key": "dev.tfstate",
			})
			w.fake.Put(devState, "aws_db_instance.orders", map[string]any{})
			dev := job("dev")
			dev.Backend.State.Integrations = c.listed
			_, err := w.run(dev)
			if w.fails(err, c.want); w.applied(devState) != (c.want == "") {
				t.Error(w.commands(devState))
			}
		})
	}
}

func TestTwoAccountsWithOneStateBothFail(t *testing.T) {
	w := newWorld(t)
	dev, prod := job("dev", "logs"), job("prod", "data")
	prod.Backend.State = dev.Backend.State
	_, err := w.run(dev, prod)
	w.fails(err, "dev and prod have the same Terraform state")
	w.equal(w.fake.Writes())
}
