package validate_test

import (
	"strings"
	"testing"

	"github.com/qontract-go/reconcile/internal/testenv"
)

func TestEachMistakeIsToldOnceUnderUpstreamsSchemas(t *testing.T) {
	const (
		role       = "$schema: /access/role-1.yml\nlabels: {}\nname: sre\npermissions: []\n"
		permission = "$schema: /access/oidc-permission-1.yml\nname: sre\ndescription: SRE\n"
		acs        = permission + "service: acs\npermission_set: admin\nclusters: []\n"
		vault      = permission + "service: vault\nvault_policies: []\n"
		shared     = "$schema: /openshift/shared-resources-1.yml\nlabels: {}\nname: common\ndescription: Common\n"
	)
	schemas := testenv.Reference(t, "schemas")
	for text, want := range map[string]string{
		acs + "instance: {$ref: /acs.yml}":     "",
		vault + "instance: {$ref: /vault.yml}": "",
		acs + "instance: {$ref: /vault.yml}":   "7: instance: /vault.yml is a /vault-config/instance-1.yml, but a /dependencies/acs-instance-1.yml belongs here",
		vault + "instance: {$ref: /acs.yml}":   "6: instance: /acs.yml is a /dependencies/acs-instance-1.yml, but a /vault-config/instance-1.yml belongs here",

		role + "access:\n- cluster: {$ref: /cluster.yml}\n  clusterrole: view": "7: access[0].clusterrole: unknown key; did you mean clusterRole?",
		role + "access:\n- clustre: {$ref: /cluster.yml}\n  group: admins":     "6: access[0].clustre: unknown key; did you mean cluster?",
		role + "access:\n- group: admins":                                      "6: access[0].cluster: is required beside group, but missing",
		role + "description: .inf":                                             "5: description: +Inf is not a number that JSON can hold",
		shared + "openshiftResources:\n- path: /limits.yml":                    "6: openshiftResources[0].provider: is required, but missing",
	} {
		var got []string
		for _, line := range faultsOf(t, testenv.WriteFiles(t, map[string]string{
			"data/tried.yml":       text,
			"data/acs.yml":         "$schema: /dependencies/acs-instance-1.yml",
			"data/vault.yml":       "$schema: /vault-config/instance-1.yml",
			"data/cluster.yml":     "$schema: /openshift/cluster-1.yml",
			"resources/limits.yml": "kind: ConfigMap",
		}), schemas) {
			if fault, ok := strings.CutPrefix(line, "data/tried.yml:"); ok {
				got = append(got, fault)
			}
		}
		if strings.Join(got, "\n") != want {
			t.Errorf("%q:\ngot  %q\nwant %s", text, got, want)
		}
	}
}
