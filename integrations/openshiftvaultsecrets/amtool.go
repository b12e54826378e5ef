package openshiftvaultsecrets

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/qontract-go/reconcile/secretreader"
)

const amtoolTimeout = time.Minute

var blamedLine = regexp.MustCompile(`(?m)(?:yaml:|^ ) (line \d{1,6}):`)

// checkAlertmanager has amtool check ref's field. The configuration holds credentials, so it goes
// through a pipe, not a file, and of amtool's answer, which quotes it, only the line number is told.
func checkAlertmanager(ctx context.Context, amtool string, ref secretreader.Ref, content data) error {
	config, ok := content[ref.Field]
	if !ok {
		return fmt.Errorf("secret %q has no key %q to check", ref.Path, ref.Field)
	}
	program, err := exec.LookPath(amtool)
	if err != nil {
		return fmt.Errorf("amtool is missing; it comes with Alertmanager, and has to be on PATH: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, amtoolTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "check-config")
	cmd.Env, cmd.WaitDelay = []string{}, time.Second
	cmd.Stdin = base64.NewDecoder(base64.StdEncoding, strings.NewReader(config.Reveal()))
	answer, err := cmd.CombinedOutput()
	if exit, ran := errors.AsType[*exec.ExitError](err); ran && exit.Exited() {
		where := ""
		if found := blamedLine.FindSubmatch(answer); found != nil {
			where = " at " + string(found[1])
		}
		return fmt.Errorf("secret %q: key %q: amtool check-config refuses the configuration%s; its reasons may quote secrets, so run it yourself to see them", ref.Path, ref.Field, where)
	} else if err != nil {
		return fmt.Errorf("running amtool: %w", errors.Join(err, ctx.Err()))
	}
	return nil
}
