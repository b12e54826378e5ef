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
	// ErrAbsent means that a [Map] has no such cluster, as when a filter left it out.
	ErrAbsent = reconcile.Errorf(reconcile.ErrNotFound, "is not in the cluster map")
	// ErrUnknownKind means that the cluster does not serve a type. It is [reconcile.ErrNotFound].
	ErrUnknownKind = reconcile.Errorf(reconcile.ErrNotFound, "cluster has no API resource")
	// ErrAmbiguousKind means that several API groups serve a bare kind. It is [reconcile.ErrInvalid].
	ErrAmbiguousKind = reconcile.Errorf(reconcile.ErrInvalid, "ambiguous kind")
	// ErrImmutable means that a field cannot change, and the object is not of a kind that is safe
	// to delete and create again. It is [reconcile.ErrInvalid].
	ErrImmutable = reconcile.Errorf(reconcile.ErrInvalid, "an immutable field changed")
	// ErrFailed means that a Job or a ClowdJobInvocation ran and failed.
	ErrFailed = errors.New("failed")
)

// StatusError is a request that the API server refused. It unwraps to the SDK's category for its
// status, such as [reconcile.ErrForbidden].
type StatusError struct {
	// Code is the HTTP status.
	Code int
	// Message is the server's, or "REDACTED" if the request held a secret that it might quote.
	Message string

	// said keeps the real message from being printed.
	said func() string
}

const maxMessage = 2000

func newStatusError(code int, body []byte, secret bool) *StatusError {
	var status struct{ Message string }
	if json.Unmarshal(body, &status) != nil || status.Message == "" {
		status.Message = strings.TrimSpace(string(body))
	}
	e := &StatusError{Code: code, Message: "REDACTED", said: func() string { return status.Message }}
	if !secret {
		e.Message = status.Message
		if half := maxMessage / 2; len(e.Message) > maxMessage { // the verdict follows the quoted value
			e.Message = e.Message[:half] + " … " + e.Message[len(e.Message)-half:]
		}
		e.Message = textsafe.Line(e.Message)
	}
	return e
}

func (e *StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("%s (%d %s)", e.Message, e.Code, http.StatusText(e.Code)))
}

// Unwrap returns the category, if one fits.
func (e *StatusError) Unwrap() error {
	if e.Code == http.StatusGone { // a list took so long that its next page expired
		return reconcile.ErrUnavailable
	}
	return httpx.Category(e.Code)
}

// serverSaid tells whether err is a refusal whose message has one of the phrases.
func serverSaid(err error, phrases ...string) bool {
	refusal, ok := errors.AsType[*StatusError](err)
	return ok && refusal.said != nil && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(refusal.said(), phrase) })
}

func hasStatus(err error, codes ...int) bool {
	refusal, ok := errors.AsType[*StatusError](err)
	return ok && slices.Contains(codes, refusal.Code)
}

func isNotFound(err error) bool { return errors.Is(err, reconcile.ErrNotFound) }

func ignoreNotFound(err error) error {
	if isNotFound(err) {
		return nil
	}
	return err
}
