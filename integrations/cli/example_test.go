package cli_test

import (
	"context"
	"fmt"
	"os"

	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/ocmgroups"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
)

func ExampleApp_Run() {
	fake := ocmtest.New()
	fake.AddCluster("2OrchardOrganization00000001", ocm.Cluster{ID: "2orchard000000000000000000000003", Name: "staging"}).
		SetGroup(ocm.GroupDedicatedAdmins, "ines", "kofi", "mei", "priya")
	config, err := os.CreateTemp("", "config.toml")
	if err != nil {
		panic(err)
	}
	defer func() { _, _ = config.Close(), os.Remove(config.Name()) }()
	fmt.Fprint(config, "[ocm.production]\nclient_secret = 'made-up'")

	app := cli.App{
		Commands:   []cli.Command{{Name: ocmgroups.Name, Short: "Manage admins", Setup: cli.Simple(ocmgroups.New)}},
		HTTPClient: fake.HTTPClient(),
		Stdout:     os.Stdout,
	}
	code := app.Run(context.Background(), []string{
		"--config", config.Name(), "--data", "../../examples/demo/sample",
		"--dry-run", "--target", "staging", "--report", "text", "ocm-groups",
	})
	fmt.Println("exit code", code)
	// Output:
	// staging
	//   ~ add_user_to_group dedicated-admins/aron
	// ocm-groups: 1 change planned
	// exit code 0
}
