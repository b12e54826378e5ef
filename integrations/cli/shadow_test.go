package cli_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/qontract-go/reconcile/internal/testenv"
)

// pythonLog is in the format of qontract-reconcile's logger. Its tuples come in another order than ours.
const pythonLog = `[2027-03-05 14:02:09] [INFO] [DRY-RUN] [ocm_groups.py:run:124] - ['add_user_to_group', 'cluster-00019', 'dedicated-admins', 'user-0001-4']
[2027-03-05 14:02:09] [INFO] [DRY-RUN] [ocm_groups.py:run:124] - ['add_user_to_group', 'cluster-00009', 'dedicated-admins', 'user-0000-4']
[2027-03-05 14:02:09] [WARNING] [DRY-RUN] [terraform_client.py:check_output:530] - [dev - plan] not a tuple
[2027-03-05 14:02:09] [INFO] [DRY-RUN] [ocm_groups.py:run:124] - ['del_user_from_group', 'cluster-00009', 'dedicated-admins', 'former-member']
[2027-03-05 14:02:09] [INFO] [DRY-RUN] [ocm_groups.py:run:124] - ['del_user_from_group', 'cluster-00019', 'dedicated-admins', 'former-member']
`

func TestTheDocumentedComparisonOfAShadowRun(t *testing.T) {
	bash := testenv.Program(t, "bash")
	page, err := os.ReadFile("../../docs/migrating.md")
	if err != nil {
		t.Fatal(err)
	}
	script := regexp.MustCompile("(?s)```sh\n(tuples.*?)```").FindSubmatch(page)
	if script == nil {
		t.Fatal("the page has no comparison")
	}
	d := newDesk(t)
	_, planned := d.run("LOCAL --dry-run --no-validate-schemas ocm-groups", 0)
	_, withheld := d.run("LOCAL --dry-run --max-deletes 0 ocm-groups", 1)
	const start = "[2027-03-05 14:02:09] [INFO] [DRY-RUN] [f:f:1] - "
	for name, c := range map[string]struct{ python, ours, want string }{
		"the same plan":    {pythonLog, planned, ""},
		"withheld actions": {pythonLog, withheld, ""},
		"another member": {
			strings.Replace(pythonLog, "former-member", "other", 1), planned,
			"3c3\n< ['del_user_from_group', 'cluster-00009', 'dedicated-admins', 'other']\n---\n> ['del_user_from_group', 'cluster-00009', 'dedicated-admins', 'former-member']\n",
		},
		"fields in another order": {start + "['update', 'dev', 't', 'n', {'b', 'a'}]\n", start + "['update', 'dev', 't', 'n', {'a', 'b'}]\n", ""},
		"another label": {
			start + "['create', 'c', {'key': 'k', 'value': 'a'}]\n", "",
			"1d0\n< ['create', 'c', {'key': 'k', 'value': 'a'}]\n",
		},
	} {
		compare := exec.CommandContext(t.Context(), bash, "-c", string(script[1]))
		compare.Dir = testenv.WriteFiles(t, map[string]string{"python.log": c.python, "go.log": c.ours})
		if out, err := compare.CombinedOutput(); string(out) != c.want || (err == nil) != (c.want == "") {
			t.Errorf("%s: %v\n%s", name, err, out)
		}
	}
}
