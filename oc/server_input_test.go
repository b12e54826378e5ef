package oc_test

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/oc"
)

// kubectl records "annotations: {}" for a manifest that has none, and the live ones hold that record.
func hidesAHandAppliedSecret(s site) {
	const value = "hunter2-marked"
	s.kubectl(object(s, "v1 Secret db", "stringData: {password: "+value+"}"), "apply")
	p := plan(s, s.engine, declare("c1", s.namespace, object(s, "v1 Secret db", "stringData: {password: other}")))
	text, err := json.Marshal(p)
	must(s, err)
	if strings.Contains(string(text), value) || strings.Contains(string(text), base64.StdEncoding.EncodeToString([]byte(value))) {
		s.Errorf("the value shows in %s", text)
	}
	var paths []string
	for _, field := range p.Actions()[0].Diff {
		paths = append(paths, field.Path)
	}
	equal(s, paths, []string{"data.password", `metadata.annotations["qontract.integration"]`})
}

func storesNoSecretThatYAMLRespelled(s site) {
	secret := object(s, "v1 Secret db", `stringData: {pin: "0123"}`)
	s.converge(secret)
	before := s.live(secret)
	for _, typed := range []string{"0123", "yes", "1.10"} {
		mistyped := object(s, "v1 Secret db", "stringData: {pin: "+typed+"}").From("/db.yml")
		results, err := run(s, s.engine, declare("c1", s.namespace, mistyped))
		fails(s, err, reconcile.ErrInvalid, "/db.yml: Secret/db: stringData.pin: must be text")
		equal(s, results, nil)
		_, err = s.client.Apply(s.Context(), s.namespace, mistyped)
		fails(s, err, reconcile.ErrInvalid, "stringData.pin: must be text")
		equal(s, s.live(secret), before)
	}

	blank := object(s, "v1 Secret blank", "stringData: {pin: }")
	s.kubectl(ours(s, blank), "create")
	equal(s, s.converge(secret, blank), nil)
	s.converge(secret, set(s, blank, "x", "stringData", "other"))
	equal(s, decode[map[string]string](s, s.live(blank), "data"), map[string]string{"pin": "", "other": "eA=="})
}

func refusesAnItemWithoutKey(s site) {
	d := deployment(s, "d", "containers: [{name: app, image: img, env: [{name: A, value: a}]}]")
	s.converge(d)
	before := s.live(d)
	for _, env := range []string{"null, {name: A, value: a}", "{name: A, value: a}, null", "{name: {a: b}}, {name: {a: c}}"} {
		_, err := run(s, s.engine, declare("c1", s.namespace, deployment(s, "d", "containers: [{name: app, image: img, env: ["+env+"]}]").From("/d.yml")))
		fails(s, err, reconcile.ErrInvalid, "/d.yml")
		equal(s, s.live(d), before)
	}
}

func convergesOnExportedManifests(s site) {
	exported := []oc.Object{
		object(s, "v1 Service web", `spec: {clusterIP: "", ports: [{port: 80, targetPort: 0, nodePort: 0}]}, status: {loadBalancer: {}}`),
		deployment(s, "d", `containers: [{name: app, image: img, resources: {}}], securityContext: {}`),
	}
	s.converge(exported...)

	route := object(s, "route.openshift.io/v1 Route web", `spec: {host: ""}`)
	s.converge(route)
	s.patch(route, map[string]any{"spec": map[string]any{"host": "web.apps.test"}}) // as OpenShift would
	equal(s, s.converge(route), nil)
}
