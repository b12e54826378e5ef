package cli_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
)

func TestStoredFormatOfTheEarlyExitCache(t *testing.T) {
	c := newCached(t)
	put := func(key, body, expiry, digest string) {
		metadata := map[string]string{"expire-at": expiry, "cache-source-digest": digest, "latest-cache-source-digest": "of-another-build"}
		if err := c.store().SetWithMetadata(t.Context(), key, json.RawMessage(body), metadata); err != nil {
			t.Fatal(err)
		}
	}
	const live = "ocm-groups/0.1.0/no-dry-run/dev/latest"
	put(live, `{"payload": "of any shape", "log_output": "", "applied_count": 0}`, "1900000000", "of-another-build")
	c.expect("MISS", "--dry-run --account-name dev", 0)

	// The digest covers the build, so it is the one part that cannot be written out here.
	keys, err := c.store().List(t.Context(), "ocm-groups/0.1.0/dry-run")
	match := regexp.MustCompile(`^ocm-groups/0\.1\.0/dry-run/dev/([0-9a-f]{64})$`).FindStringSubmatch(strings.Join(keys, " "))
	if match == nil {
		t.Fatalf("stored %v, %v", keys, err)
	}
	put(match[0], `{"payload": {"planned": 1}, "log_output": "['from', 'the', 'cache']\n", "applied_count": 0}`, "1800000001", match[1])
	if log := c.expect("HIT", "--dry-run --account-name dev --log-cached-log-output", 0); !strings.Contains(log, "] - ['from', 'the', 'cache']\n") {
		t.Errorf("got %s", log)
	}
	c.expect("MISS", "--account-name dev", 0)
}
