package all

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/internal/glitchtip/glitchtiptest"
	"github.com/qontract-go/reconcile/internal/fakehttp"
	"github.com/qontract-go/reconcile/internal/testenv"
	"github.com/qontract-go/reconcile/oc/octest"
)

// Another name or major version would strand the objects on users' clusters, and another hash would
// apply them all again. The manager's hashes follow its default images, so they are left out.
const storedObjects = `
gabi-authorized-users 0.1.0 ConfigMap/gabi c2c86d6a1f006f00a5d9b54775abf436dcaf8aa4e451f76dfec9f10bc2b575fa
glitchtip-project-dsn 0.1.0 Secret/shop-dsn af0a982c294d8c5aa9f10847a9bd6c5ec3b70585e13fa80afe4f132628d30a8a
integrations-manager 0.1.0 Deployment/qontract-reconcile-demo
integrations-manager 0.1.0 Service/qontract-reconcile
openshift-clusterrolebindings 0.1.0 ClusterRoleBinding/view-ann-gh 3598596a7ced0d2d792705088d482fad755da7bbfa22fb691255e347f97d3240
openshift-clusterrolebindings 0.1.0 ClusterRoleBinding/view-ci-bot 895bd986bc5ed0eb8a30008a1423d6fe0a2fa25627c7b5ba83b915e8c547e68a
openshift-limitranges 0.1.0 LimitRange/limits 22d996ce6166542e829e057d54b6f350a194f1db132a05bf9b40f801d0ae29e9
openshift-network-policies 0.1.0 NetworkPolicy/allow-from-web-namespace 7bb5b674cd91c7a8ffaeb5670b9cde957a9efa31b9aac2300a9a61396a9dfd13
openshift-resourcequotas 0.1.0 ResourceQuota/quota b4d6021e10bc022711f4ece276d22d937e262eb5694b2b4b86633d2f38775aef
openshift-rolebindings 0.3.0 RoleBinding/edit-ann-gh 08a4deed0b89eae6291ed4cf8239c204f765791da0056262a0ea395ca6f9e66a
openshift-rolebindings 0.3.0 RoleBinding/edit-ci-bot 5cb175f0e63e347df59afceb4a4d1f78cfdd3c3f2a3d5501151b3d92fc96c751
openshift-routes 1.9.3 Route/shop 5696dacba76a8e01c42b13b8b726cfeb5210acd83b93282921c73bcc595149f5
openshift-vault-secrets 1.9.3 Secret/db 52d74559dfc62233993bff49ceac752d3400d9b3b6ff326cd395bbe0e3a201f5
`

func TestStoredFormatOfEachIntegrationsObjects(t *testing.T) {
	cluster, glitchtip := octest.New("c1", "web"), glitchtiptest.New()
	glitchtip.SetKeys("org", "shop", "key")
	dir := testenv.WriteFiles(t, map[string]string{
		"config.toml": fmt.Sprintf("[c1]\nserver = %q\ntoken = %q\n[glitchtip]\ntoken = %q\n[secret.tls]\ntermination = 'edge'\n[secret.db]\npassword = 'p'\n",
			cluster.URL(), octest.Token, glitchtiptest.Token),
		"resources/route.yml": "{apiVersion: v1, kind: Route, metadata: {name: shop}, spec: {host: shop.test, to: {kind: Service, name: shop}}}",
		"data/c1.yml":         "$schema: /openshift/cluster-1.yml\nname: c1\nmanagedClusterRoles: true\nautomationToken: {path: c1, field: token}\nserverUrl: " + cluster.URL(),
		"data/web.yml":        declaredWeb + "managedRoles: true\nenvironment: {$ref: /prod.yml}",
		"data/prod.yml":       "$schema: /app-sre/environment-1.yml\nname: prod",
		"data/dev.yml":        "$schema: /access/role-1.yml\nname: dev\naccess: [{cluster: {$ref: /c1.yml}, clusterRole: view}, {namespace: {$ref: /web.yml}, role: edit}]",
		"data/ann.yml":        "$schema: /access/user-1.yml\norg_username: ann\ngithub_username: ann-gh\nroles: [$ref: /dev.yml]",
		"data/bot.yml":        "$schema: /access/bot-1.yml\nname: ci\nopenshift_serviceaccount: ci/bot\nroles: [$ref: /dev.yml]",
		"data/demo.yml":       "$schema: /app-sre/integration-1.yml\nname: demo\nmanaged: [{namespace: {$ref: /web.yml}, spec: {}}]",
		"data/gabi.yml": "$schema: /app-sre/gabi-instance-1.yml\nname: gabi\nexpirationDate: 2027-06-30\nusers: [$ref: /ann.yml]\n" +
			"instances: [{account: prod, identifier: db, namespace: {$ref: /web.yml}}]",
		"data/project.yml": "$schema: /dependencies/glitchtip-project-1.yml\nname: Shop\norganization: {name: org, instance: " +
			"{name: main, consoleUrl: 'https://glitchtip.test', automationToken: {path: glitchtip, field: token}}}",
	})
	var log strings.Builder
	app := cli.App{
		Commands: Commands(), Stderr: &log, Now: func() time.Time { return time.Date(2027, 3, 5, 0, 0, 0, 0, time.UTC) },
		HTTPClient: fakehttp.Route(map[string]*http.Client{cluster.Host(): octest.HTTPClient(cluster), "glitchtip.test": glitchtip.HTTPClient()}),
	}
	for _, name := range []string{
		"openshift-limitranges", "openshift-resourcequotas", "openshift-network-policies", "openshift-routes", "openshift-vault-secrets",
		"gabi-authorized-users", "glitchtip-project-dsn", "openshift-rolebindings", "openshift-clusterrolebindings", "integrations-manager",
	} {
		if code := app.Run(t.Context(), []string{"--config", dir + "/config.toml", "--data", dir, name}); code != 0 {
			t.Fatalf("%s: exit %d\n%s", name, code, &log)
		}
	}

	var written []string
	for _, write := range cluster.Writes() {
		var object struct {
			Kind     string
			Metadata struct {
				Name        string
				Annotations map[string]string
			}
		}
		if err := json.Unmarshal([]byte(write.Body), &object); err != nil {
			t.Fatal(err)
		}
		marks := object.Metadata.Annotations
		line := fmt.Sprintf("%s %s %s/%s", marks["qontract.integration"], marks["qontract.integration_version"], object.Kind, object.Metadata.Name)
		if marks["qontract.integration"] != "integrations-manager" {
			line += " " + marks["qontract.sha256sum"]
		}
		written = append(written, line)
	}
	slices.Sort(written)
	if diff := cmp.Diff(strings.Split(strings.TrimSpace(storedObjects), "\n"), written); diff != "" {
		t.Error(diff)
	}
}
