// Command dry-run prints as Markdown what ocm-groups would do on the cluster staging. It reads
// config.toml and the checkout app-interface in the current folder.
package main

import (
	"context"
	"errors"
	"log"
	"os"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/ocmgroups"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	env, err := cli.NewEnv(cli.EnvOptions{Config: "config.toml", Data: "app-interface"})
	if err != nil {
		return err
	}
	plan, err := ocmgroups.New(env, ocmgroups.Options{}).Plan(ctx) // only reads
	if err != nil {
		return err
	}
	defer plan.Close()
	report, err := reconcile.Apply(ctx, plan.ForTargets("staging"), reconcile.Options{DryRun: true})
	return errors.Join(err, report.Render(os.Stdout, reconcile.Markdown))
}
