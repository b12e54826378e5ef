package ocmgroups_test

import (
	"testing"

	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/ocmgroups"
	"github.com/qontract-go/reconcile/internal/fleetgen"
	"github.com/qontract-go/reconcile/internal/testenv"
)

// BenchmarkDesired is all that a run of 1,000 clusters does before its first request.
func BenchmarkDesired(b *testing.B) {
	source := appinterface.Dir(testenv.WriteFiles(b, fleetgen.Files(1000, "https://ocm.invalid")), appinterface.Options{})
	integration := ocmgroups.New(integrations.Env{Source: source}, ocmgroups.Options{})
	b.ReportAllocs()
	for b.Loop() {
		if desired, err := integration.Desired(b.Context()); err != nil || len(desired.Targets) != 1000 {
			b.Fatal(len(desired.Targets), err)
		}
	}
}
