package rosa_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/qontract-go/reconcile/integrations/internal/rosa"
	"github.com/qontract-go/reconcile/integrations/kit/rosakit"
	"github.com/qontract-go/reconcile/internal/testenv"
)

func TestWordsStayWords(t *testing.T) {
	words := []string{"plain-1.2/x", "", "two words", "o'hara", "$(OCM_TOKEN)", "$$", "`id`; echo", "*", "line\nbreak", `back\slash`, "~"}
	line := rosa.Command(append([]string{"printf", `%s\0`}, words...)...)
	if strings.Contains(line, "$(") || strings.Contains(line, "$$") {
		t.Errorf("Kubernetes would expand %s", line)
	}
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "bash"), "-c", line).Output()
	if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); err != nil || !slices.Equal(got, words) {
		t.Errorf("bash read %q, %v", got, err)
	}
}

func TestMissingOptionsAreNamed(t *testing.T) {
	err := rosa.Validate(rosakit.Options{Cluster: "c", Namespace: "n", Image: "i"})
	if err == nil || !strings.HasSuffix(err.Error(), "needs --rosa-job-service-account, --rosa-role") {
		t.Errorf("got %v", err)
	}
}
