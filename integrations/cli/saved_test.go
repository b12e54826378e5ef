package cli_test

import (
	"strings"
	"testing"
)

func TestAFailedRunReplacesAnOlderSavedPlan(t *testing.T) {
	for name, broken := range map[string]string{"the configuration": "config.toml", "the data": lastUser} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			const review = "LOCAL --dry-run --plan-out DIR/plan.json ocm-groups"
			d.run(review, 0)
			whole := d.read(broken)
			d.write(broken, "a: [")
			d.run(review, 1)
			d.write(broken, whole)
			d.run("LOCAL --approved-plan DIR/plan.json ocm-groups", 1)
			if saved := d.read("plan.json"); len(d.ocm.Writes()) > 0 || !strings.Contains(saved, "nothing could be planned") {
				t.Errorf("got %d writes from %s", len(d.ocm.Writes()), saved)
			}
		})
	}
}
