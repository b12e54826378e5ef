package bed

import (
	"context"

	"github.com/qontract-go/reconcile/integrations"
)

// Toggles are set by name. Those that are not set have their defaults.
type Toggles map[string]bool

// Enabled implements [integrations.Toggles].
func (t Toggles) Enabled(_ context.Context, toggle integrations.Toggle) bool {
	if on, set := t[toggle.Name]; set {
		return on
	}
	return toggle.Default
}
