package terraformresources

import (
	"maps"
	"slices"
	"strings"

	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations/internal/terraform"
)

type serviceAccountFields struct {
	Policies   []string          `gql:"policies"`
	UserPolicy appinterface.JSON `gql:"user_policy"`
	Variables  appinterface.JSON `gql:"variables"`
	Access     *struct {
		Cluster    *grantCluster `gql:"cluster"`
		AssumeRole string        `gql:"assume_role"`
	} `gql:"aws_infrastructure_access"`
}

func (b *builder) serviceAccount(f *serviceAccountFields) {
	user := b.user()
	for _, policy := range f.Policies {
		b.config.Resource("aws_iam_user_policy_attachment", b.id+"-"+policy, after(block{"user": b.id, "policy_arn": b.managedPolicy(policy)}, user))
	}
	if policy := document(f.UserPolicy); policy != "" {
		var variables map[string]string
		if err := f.Variables.Decode(&variables); err != nil {
			b.fail("variables: %w", err)
		}
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			// The value lands inside a string of the policy, which a quote must not end.
			quoted := b.config.Embed(variables[name])
			policy = strings.ReplaceAll(policy, "${"+name+"}", quoted[1:len(quoted)-1])
			b.output(name, variables[name])
		}
		b.grant(user, b.id, policy)
	}

	switch access := f.Access; {
	case access == nil:
	case access.AssumeRole != "":
		b.output("role_arn", terraform.Literal(access.AssumeRole))
	case access.Cluster == nil:
		b.fail("aws_infrastructure_access needs assume_role or a cluster")
	default:
		// OCM grants the role only once the user exists.
		if arn, err := b.lookups.grantedRole(access.Cluster, b.id); err != nil {
			b.failOutside(err)
		} else if arn != "" {
			b.output("role_arn", terraform.Literal(arn))
		}
	}
}
