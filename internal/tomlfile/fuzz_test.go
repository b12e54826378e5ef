package tomlfile_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/tomlfile"
)

// However a value is mistyped, the error does not quote it.
func FuzzErrorQuotesNoValue(f *testing.F) {
	for _, around := range [][2]string{{`"`, ""}, {"", ""}, {"1", ""}, {`"\`, `"`}, {"2027-01-", ""}, {"[1, ", "]"}, {"0x", "\n[a]"}} {
		f.Add(around[0], around[1])
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		if strings.ContainsAny(before, "\n\r{") {
			t.Skip() // What follows would be a key, which errors do name.
		}
		for _, secret := range []string{"zqzqzq", "737373"} {
			var typed struct{ Vault struct{ Token string } }
			for _, target := range []any{&map[string]any{}, &typed} {
				err := tomlfile.Decode("config.toml", []byte("[vault]\ntoken = "+before+secret+after), target)
				if err != nil && (!errors.Is(err, reconcile.ErrInvalid) || strings.Contains(err.Error(), secret[:3]) && !strings.Contains(after, secret[:3])) {
					t.Errorf("%q gives %v", before+secret+after, err)
				}
			}
		}
	})
}
