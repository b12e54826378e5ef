package cli

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile/integrations/cli/internal/frame"
)

// Environ is an environment, as [os.Environ] gives it.
type Environ []string

// Get returns a variable's value, or "".
func (e Environ) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Switch declares the pair --name and --no-name, of which the last given wins.
func Switch(flags *pflag.FlagSet, value *bool, name string, initial bool, usage string) {
	flags.BoolVar(value, name, initial, usage)
	frame.Opposite(flags, name, "no-"+name)
}

// Variable has a declared flag take its value from an environment variable when it is not given.
// A flag that may be repeated takes a list with commas.
func Variable(flags *pflag.FlagSet, flag, variable string) { frame.Variable(flags, flag, variable) }
