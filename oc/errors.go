package oc

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/httpx"
	"github.com/qontract-go/reconcile/internal/textsafe"
)

var (
	// ErrUnknownCluster means that a [Map] has no such cluster, as when a filter left it out. It is
	// [reconcile.ErrNotFound].
	ErrUnknownCluster = reconcile.Errorf(reconcile.ErrNotFound, "is not in the cluster map")
	// ErrUnknownKind means that the cluster does not serve a type. It is [reconcile.ErrNotFound].
	ErrUnknownKind = reconcile.Errorf(reconcile.ErrNotFound, "cluster has no API resource")
	// ErrAmbiguousKind means that several API groups serve a bare kind. It is [reconcile.ErrInvalid].
	ErrAmbiguousKind = reconcile.Errorf(reconcile.ErrInvalid, "ambiguous kind")
	// ErrImmutable means that a field cannot change, and the object is not of a kind that is safe
	// to delete and create again. It is [reconcile.ErrInvalid].
	ErrImmutable = reconcile.Errorf(reconcile.ErrInvalid, "an immutable field changed")
	// ErrJobFailed means that a Job or a ClowdJobInvocation ran and failed.
	ErrJobFailed = errors.New("failed")
)

// Error is a request that the API server refused. It unwraps to the SDK's category for its
// status, such as [reconcile.ErrForbidden].
type Error struct {
	// Status is the HTTP status code.
	Status int
	// Message is the server's, or "REDACTED" if the request held a secret that it might quote.
	Message string

	// said keeps the real message from being printed.
	said func() string
}

const maxMessage = 2000

func newError(code int, body []byte, secret bool) *Error {
	var status struct{ Message string }
	if json.Unmarshal(body, &status) != nil || status.Message == "" {
		status.Message = strings.TrimSpace(string(body))
	}
	e := &Error{Status: code, Message: "REDACTED", said: func() string { return status.Message }}
	if !secret {
		e.Message = status.Message
		if half := maxMessage / 2; len(e.Message) > maxMessage { // the verdict follows the quoted value
			e.Message = e.Message[:half] + " … " + e.Message[len(e.Message)-half:]
		}
		e.Message = textsafe.Line(e.Message)
	}
	return e
}

func (e *Error) Error() string {
	return strings.TrimSpace(fmt.Sprintf("%s (%d %s)", e.Message, e.Status, http.StatusText(e.Status)))
}

// Unwrap returns the category, if one fits.
func (e *Error) Unwrap() error {
	if e.Status == http.StatusGone { // a list took so long that its next page expired
		return reconcile.ErrUnavailable
	}
	return httpx.Category(e.Status)
}

// serverSaid tells whether err is a refusal whose message has one of the phrases.
func serverSaid(err error, phrases ...string) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.said != nil && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(refusal.said(), phrase) })
}

func hasStatus(err error, codes ...int) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(codes, refusal.Status)
}

func isNotFound(err error) bool { return errors.Is(err, reconcile.ErrNotFound) }

func ignoreNotFound(err error) error {
	if isNotFound(err) {
		return nil
	}
	return err
}
