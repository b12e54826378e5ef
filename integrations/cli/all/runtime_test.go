package all_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/cli/all"
	"github.com/qontract-go/reconcile/internal/testenv"
)

func TestWorkThatCannotBeSplitFallsToTheFirstShard(t *testing.T) {
	// A run that is not skipped fails on this checkout, before it contacts anything.
	dir := testenv.WriteFiles(t, map[string]string{"data/broken.yml": "a: ["})
	for line, skipsOthers := range map[string]bool{
		"dashdotdb-cso": true, "dashdotdb-dvo": true, "dashdotdb-slo": true, "endpoints-discovery": true,
		"gabi-authorized-users": true, "gitlab-mr-sqs-consumer 1": true, "glitchtip-project-dsn": true,
		"openshift-limitranges": true, "openshift-resourcequotas": true, "terraform-repo": true,
		"ocm-groups": false, "openshift-routes": false,
	} {
		for _, id := range []string{"0", "1"} {
			var log strings.Builder
			app := cli.App{Commands: all.Commands(), Environ: cli.Environ{"SHARDS=2", "SHARD_ID=" + id}, Stderr: &log}
			code := app.Run(t.Context(), append([]string{"--data", dir}, strings.Fields(line)...))
			wantCode, wantText := 1, "broken.yml"
			if skipsOthers && id != "0" {
				wantCode, wantText = 0, "skipping shard 1"
			}
			if code != wantCode || !strings.Contains(log.String(), wantText) {
				t.Errorf("%s in shard %s: exit %d\n%s", line, id, code, &log)
			}
		}
	}
}

func TestEarlyExitLeavesNoEarlierOutputForTheExecutor(t *testing.T) {
	dir := testenv.WriteFiles(t, map[string]string{"data/app.yml": "$schema: /app-sre/app-1.yml", "out.yaml": "dry_run: false"})
	output := filepath.Join(dir, "out.yaml")
	var log strings.Builder
	code := cli.App{Commands: all.Commands(), Stderr: &log}.Run(t.Context(), []string{
		"--data", dir, "--state-dir", t.TempDir(), "--dry-run", "--early-exit-compare-data", dir, "terraform-repo", "-o", output,
	})
	if _, err := os.Stat(output); code != 0 || !os.IsNotExist(err) {
		t.Errorf("exit %d, and the earlier output gives %v\n%s", code, err, &log)
	}
}
