package cli

import (
	"errors"
	"fmt"
)

// Exit codes, as qontract-reconcile's.
const (
	exitFailure = 1
	exitUsage   = 2

	exitNotDeclared     = 4
	exitForbiddenSchema = 5
)

// exitError is an error with a code of its own. With no cause, all has been logged already.
type exitError struct {
	code  int
	cause error
}

func (e *exitError) Error() string { return fmt.Sprint(e.cause) }

func (e *exitError) Unwrap() error { return e.cause }

// Usagef returns an error about the command line, which exits with 2.
func Usagef(format string, args ...any) error {
	return &exitError{code: exitUsage, cause: fmt.Errorf(format, args...)}
}

func exitCode(err error) int {
	if coded, ok := errors.AsType[*exitError](err); ok {
		return coded.code
	}
	if err != nil {
		return exitFailure
	}
	return 0
}
