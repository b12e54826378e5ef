package writeback_test

import (
	"fmt"
	"testing"

	"github.com/qontract-go/reconcile/integrations/internal/writeback"
)

// A title is stored too: an open request that has it stands for a message that comes again.
func TestStoredFormatOfMessagesAndTitles(t *testing.T) {
	for title, message := range map[string]string{
		"[create_clusters_updates_mr] clusters updates": `{"pr_type":"create_clusters_updates_mr","clusters_updates":` +
			`{"a":{"path":"data/a.yml","spec":{"version":"4.16.10"},"root":{"consoleUrl":"https://console.a.test"}}}}`,
		"[create_ocm_upgrade_scheduler_org_updates_mr] ocm upgrade scheduler org updates for shop": `{"pr_type":"create_ocm_upgrade_scheduler_org_updates_mr",` +
			`"updates_info":{"name":"shop","path":"data/org.yml","updates":[{"action":"delete","cluster":"gone"},` +
			`{"action":"add","cluster":"east","id":"abc","url":"https://api.east.test","policy":{"schedule":"0 9 * * 1"}}]}}`,
		"[create_delete_aws_access_key_mr] delete dev access key KEY1": `{"pr_type":"create_delete_aws_access_key_mr","account":"dev","path":"data/dev.yml","key":"KEY1"}`,
	} {
		w, q := newWorld(t), &queue{}
		w.files["data/settings.yml"] = "$schema: /app-interface/app-interface-settings-1.yml\nmergeRequestGateway: sqs\n"
		w.opts.Queue = q
		request, err := writeback.Decode([]byte(message))
		w.check(err, title, request.Title)
		err = w.apply(w.propose(request))
		w.check(err, "["+message+"]", fmt.Sprintf("%s", q.messages))
	}
}
