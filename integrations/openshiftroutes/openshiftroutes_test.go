package openshiftroutes_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"testing"

	"github.com/qontract-go/reconcile/integrations/internal/accesstest"
	"github.com/qontract-go/reconcile/integrations/internal/bed"
	"github.com/qontract-go/reconcile/integrations/kit/contract"
	"github.com/qontract-go/reconcile/integrations/openshiftroutes"
	"github.com/qontract-go/reconcile/oc"
	"github.com/qontract-go/reconcile/oc/octest"
)

const (
	in    = " c1 web/Route.route.openshift.io/"
	key   = "marked-private-key"
	entry = "openshiftResources:\n- {provider: resource, path: /other.yml}\n" +
		"- {provider: route, path: /shop.yml, vault_tls_secret_path: tls, vault_tls_secret_version: 1}\n"
)

func certificate(t *testing.T, commonName string, alternatives ...string) string {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: commonName}, DNSNames: alternatives}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func route(name, host string) string {
	return "apiVersion: route.openshift.io/v1\nkind: Route\nmetadata: {name: " + name + "}\nspec:\n  host: " + host + "\n  tls: {termination: passthrough}\n"
}

// newWorld has the Route shop applied, with a certificate for *.shop.test.
func newWorld(t *testing.T) (*accesstest.World, *octest.Cluster) {
	w := accesstest.New(t, openshiftroutes.New, &openshiftroutes.Options{})
	c1 := w.Web("", entry)
	c1.Serve(oc.Resource{Group: "serving.knative.dev", Version: "v1", Kind: "Route", Plural: "routes", Namespaced: true})
	w.Files["resources/shop.yml"] = route("shop", "a.shop.test")
	w.Secrets.Seed("tls", map[string]string{"certificate": certificate(t, "*.shop.test"), "key": key, "termination": "edge", "note": "x"})
	w.Converges("apply" + in + "shop")
	return w, c1
}

func TestContract(t *testing.T) {
	bed.Contract(t, func(t *testing.T) contract.Scenario {
		w, _ := newWorld(t)
		w.Files["resources/shop.yml"] = route("store", "b.shop.test")
		w.API("", entry)
		scenario := w.Scenario()
		scenario.Secrets = append(scenario.Secrets, key)
		return scenario
	})
}

func TestVaultsTLSFieldsOverrideTheManifests(t *testing.T) {
	w, c1 := newWorld(t)
	live := c1.Get("Route.route.openshift.io", "web", "shop")
	tls := w.Texts(live, "spec", "tls")
	w.Equal([]any{len(tls), tls["termination"], tls["key"], live.Annotation(oc.AnnotationVersion)}, []any{3, "edge", key, "1.9.3"})
}

func TestACertificateForAnotherHostKeepsTheLiveRoute(t *testing.T) {
	for _, host := range []string{"shop.test", "ashop.test", "a.shop.test.evil.test"} {
		w, _ := newWorld(t)
		w.Files["resources/shop.yml"] = route("shop", host)
		w.Applies(w.Plan(), "data/c1/web.yml:6: openshiftResources[1].vault_tls_secret_path: resources/shop.yml: Route/shop: the host "+host+" does not match",
			"withheld delete"+in+"shop")
	}
}

func TestAnAlternativeNameIsEnough(t *testing.T) {
	w, _ := newWorld(t)
	w.Secrets.Seed("tls", map[string]string{"certificate": certificate(t, "other.test", "a.shop.test")})
	w.Edit("c1/web", "version: 1", "version: 2")
	w.Converges("apply" + in + "shop")
}

func TestBadInputKeepsTheLiveRoute(t *testing.T) {
	for _, c := range [][3]string{
		{", vault_tls_secret_version: 1", "", "give both or neither"},
		{"vault_tls_secret_path: tls, ", "", "give both or neither"},
		{"version: 1", "version: 2", "not in PEM format"},
		{"version: 1", "version: 3", `vault_tls_secret_path: secret "tls" version 3`},
		{"/shop.yml", "/shpo.yml", "openshiftResources[1].path: is missing, or names no resource"},
		{"/shop.yml", "/empty.yml", "resources/empty.yml: holds no Route"},
		{"/shop.yml", "/knative.yml", "unknown kind: Route.serving.knative.dev"},
	} {
		w, _ := newWorld(t)
		w.Secrets.Seed("tls", map[string]string{"certificate": "junk"})
		w.Files["resources/empty.yml"] = "# nothing\n"
		w.Files["resources/knative.yml"] = "{apiVersion: serving.knative.dev/v1, kind: Route, metadata: {name: shop}}"
		w.Edit("c1/web", c[0], c[1])
		w.Applies(w.Plan(), c[2], "withheld delete"+in+"shop")
	}
}
