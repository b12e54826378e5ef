package tomlfile_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/tomlfile"
)

func TestLimits(t *testing.T) {
	for text, want := range map[string]string{
		strings.Repeat("#", 2<<20+1):          "config.toml: over the limit of 2 MiB",
		strings.Repeat("[[a]]\nb=1\n", 7_000): "config.toml: over the limit of 20000 keys and tables",
	} {
		if err := tomlfile.Decode("config.toml", []byte(text), &map[string]any{}); !errors.Is(err, reconcile.ErrInvalid) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if err := tomlfile.Decode("config.toml", []byte(strings.Repeat("#", 2<<20)), &map[string]any{}); err != nil {
		t.Errorf("at the limit: %v", err)
	}
}
