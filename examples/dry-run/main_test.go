package main

import (
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
)

func TestShowsOneClusterAndWritesNothing(t *testing.T) {
	fake := ocmtest.New()
	server := httptest.NewServer(fake)
	defer server.Close()
	files := fstest.MapFS{
		"config.toml": {Data: []byte("[ocm]\nsecret = 'made-up'")},
		"app-interface/data/ocm.yml": {Data: fmt.Appendf(nil, "$schema: /openshift/openshift-cluster-manager-environment-1.yml\n"+
			"url: %s\naccessTokenUrl: %[1]s/token\naccessTokenClientId: id\naccessTokenClientSecret: {path: ocm, field: secret}", server.URL)},
		"app-interface/data/org.yml": {Data: []byte("$schema: /openshift/openshift-cluster-manager-1.yml\n" +
			"name: orchard\norgId: org-1\nenvironment: {$ref: /ocm.yml}")},
	}
	for _, name := range []string{"staging", "prod"} {
		fake.AddCluster("org-1", ocm.Cluster{Name: name}).SetGroup(ocm.GroupDedicatedAdmins, name+"-leaver")
		files["app-interface/data/"+name+".yml"] = &fstest.MapFile{Data: fmt.Appendf(nil,
			"$schema: /openshift/cluster-1.yml\nname: %s\nocm: {$ref: /org.yml}\nmanagedGroups: [dedicated-admins]", name)}
	}
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", files); err != nil {
		t.Fatal(err)
	}
	out, err := os.Create("stdout")
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()

	stdout := os.Stdout
	os.Stdout = out
	err = run(t.Context())
	os.Stdout = stdout

	printed, _ := os.ReadFile("stdout")
	if text := string(printed); err != nil || !strings.Contains(text, "staging-leaver") || strings.Contains(text, "prod") || len(fake.Writes()) > 0 {
		t.Errorf("got %v, the writes %v and:\n%s", err, fake.Writes(), text)
	}
}
