package httpx

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
)

var errReplyTooLarge = errors.New("the reply is too large")

// attempt sends a request once. It reads the whole reply, so that a connection that breaks in the
// body fails the attempt and not its reader.
type attempt struct {
	next   http.RoundTripper
	policy Policy
}

func (a attempt) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(request.Context(), a.policy.Timeout)
	defer cancel()
	reply, err := a.next.RoundTrip(request.WithContext(ctx))
	if err == nil {
		err = a.buffer(reply)
	}
	switch {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil && request.Context().Err() == nil:
		return nil, fmt.Errorf("no reply within %s", a.policy.Timeout)
	}
	return nil, err
}

func (a attempt) buffer(reply *http.Response) error {
	defer reply.Body.Close() // the original, not its replacement
	var body bytes.Buffer
	if reply.ContentLength > 0 {
		body.Grow(int(min(reply.ContentLength, 1<<20)) + bytes.MinRead)
	}
	size, err := body.ReadFrom(io.LimitReader(reply.Body, a.policy.MaxReply+1))
	if size > a.policy.MaxReply {
		return fmt.Errorf("%w: the limit is %d bytes", errReplyTooLarge, a.policy.MaxReply)
	}
	reply.Body = io.NopCloser(&body)
	return err
}
