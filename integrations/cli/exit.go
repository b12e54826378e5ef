package cli

import "github.com/qontract-go/reconcile/integrations/cli/internal/frame"

// Exit codes, as qontract-reconcile's.
const (
	exitNotDeclared     = 4
	exitForbiddenSchema = 5
)

// Usagef returns an error about the command line, which exits with 2.
func Usagef(format string, args ...any) error { return frame.Usagef(format, args...) }
