// Command demo shows the SDK at work with no set-up. It reads a sample checkout, or yours with
// --data, starts a fake OCM that has drifted from it, and then plans, applies and plans again. It
// opens no connection and reads no secret.
package main

import (
	"context"
	"embed"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/term"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/ocmaddons"
	"github.com/qontract-go/reconcile/integrations/ocmgroups"
	"github.com/qontract-go/reconcile/integrations/ocmmachinepools"
)

//go:embed sample
var sample embed.FS

func main() {
	dir := flag.String("data", "", "use the checkout in `DIR` instead of the sample")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	format := reconcile.Text
	if term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "" {
		format = reconcile.ColorText
	}
	if err := demo(context.Background(), source(*dir), os.Stdout, format); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func source(dir string) appinterface.Source {
	if dir != "" {
		return appinterface.Dir(dir, appinterface.Options{})
	}
	checkout, _ := fs.Sub(sample, "sample") // fails only for a malformed name
	return appinterface.Checkout(checkout, appinterface.Options{})
}

func fleetIntegrations(env integrations.Env) []reconcile.Integration {
	return []reconcile.Integration{
		ocmgroups.New(env, ocmgroups.Options{}),
		ocmmachinepools.New(env, ocmmachinepools.Options{}),
		ocmaddons.New(env, ocmaddons.Options{}),
	}
}

func demo(ctx context.Context, source appinterface.Source, out io.Writer, format reconcile.Format) error {
	env, err := driftedFleet(ctx, source)
	if err != nil {
		return err
	}
	var failure error
	for _, step := range []struct {
		title  string
		dryRun bool
	}{{"1. The plan", true}, {"2. Applying it", false}, {"3. The next plan", true}} {
		fmt.Fprintf(out, "== %s\n", step.title)
		for _, integration := range fleetIntegrations(env) {
			report, err := run(ctx, integration, step.dryRun)
			if err != nil {
				return err
			}
			if err := report.Render(out, format); err != nil {
				return err
			}
			if report.Err() != nil {
				failure = fmt.Errorf("%s failed, as shown above", integration.Name())
			}
			fmt.Fprintln(out)
		}
	}
	return failure
}

// run fails only if nothing can be planned. The report holds every other failure.
func run(ctx context.Context, integration reconcile.Integration, dryRun bool) (*reconcile.Report, error) {
	plan, err := integration.Plan(ctx)
	if err != nil {
		return nil, err
	}
	defer plan.Close()
	report, _ := reconcile.Apply(ctx, plan, reconcile.Options{DryRun: dryRun})
	return report, nil
}
