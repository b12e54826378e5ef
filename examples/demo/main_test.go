package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/fleetgen"
	"github.com/qontract-go/reconcile/internal/testenv"
)

func TestDemoPlansAppliesAndConverges(t *testing.T) {
	for name, dir := range map[string]string{
		"the sample":       "",
		"another checkout": testenv.WriteFiles(t, fleetgen.Files(50, "https://ocm.invalid")),
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			if err := demo(t.Context(), source(dir), &out, reconcile.Text); err != nil {
				t.Fatalf("%v\n%s", err, &out)
			}
			steps := regexp.MustCompile(`(?s)2 changes, 2 removals planned\n.*ocm-groups: 4 applied\n.*ocm-machine-pools: 2 applied\n.*` +
				`ocm-addons: 1 applied\n.*== 3. The next plan\n(\S+: nothing to do\n\n){3}$`)
			if !steps.MatchString(out.String()) {
				t.Errorf("got:\n%s", &out)
			}
		})
	}
}
