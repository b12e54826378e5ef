package writeback

import (
	"encoding/json"
	"path"
	"strings"
	"testing"
)

// A message that is accepted stays under data/, starts no line that GitLab would run, and stands for
// the same request when it is sent on.
func FuzzQueueMessage(f *testing.F) {
	f.Add(`{"pr_type": "create_clusters_updates_mr", "clusters_updates": {"a": {"path": "data/a.yml", "spec": {"id": "x", "n": 1.0}, "root": null}}}`)
	f.Add(`{"pr_type": "create_delete_aws_access_key_mr", "account": "a\n/merge", "path": "/data/../a.yml", "key": "K"}`)
	f.Add(`{"pr_type": "create_delete_aws_access_key_mr", "account": "a", "path": "/data/a.yml", "key": "K"}`)
	f.Add(`{"pr_type": "create_ocm_upgrade_scheduler_org_updates_mr", "updates_info": {"name": "o", "path": "data/o.yml",
		"updates": [{"action": "add", "cluster": "c", "policy": {"b": 1, "a": []}}, {"action": "delete", "cluster": "d"}]}}`)
	f.Fuzz(func(t *testing.T, body string) {
		r, err := Decode([]byte(body))
		if err != nil || r.validate() != nil || len(r.Commits) == 0 {
			return
		}
		for _, commit := range r.Commits {
			if !strings.HasPrefix(path.Clean(commit.Path), "data/") {
				t.Errorf("it changes %q", commit.Path)
			}
		}
		if strings.ContainsAny(r.Title+r.Description, "\r\n") {
			t.Errorf("the title is %q, and the description %q", r.Title, r.Description)
		}
		sent, err := json.Marshal(r.message)
		if err != nil {
			t.Fatal(err)
		}
		again, err := Decode(sent)
		want, _ := hashOf(r)
		if got, _ := hashOf(again); err != nil || got != want || again.Title != r.Title {
			t.Errorf("%s is sent on as %s, %v", body, sent, err)
		}
	})
}
