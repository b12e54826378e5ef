package cli_test

import (
	"strings"
	"testing"

	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/ocmgroups"
)

func TestShellCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"completion bash":                 "__start_qontract-reconcile",
		"__complete ocm-":                 "ocm-groups",
		"__complete ocm-groups --dry":     "--dry-run",
		"__complete ocm-groups --report ": "text\njson\nmarkdown\n",
	} {
		var out strings.Builder
		app := cli.App{Stdout: &out, Commands: []cli.Command{{Name: ocmgroups.Name, Setup: cli.Simple(ocmgroups.New)}}}
		if code := app.Run(t.Context(), strings.Split(line, " ")); code != 0 || !strings.Contains(out.String(), want) {
			t.Errorf("%s: exit %d, and no %q in\n%s", line, code, want, &out)
		}
	}
}
