package httpx_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/httpx"
)

// trickle sends a byte after each of its pauses.
type trickle []time.Duration

func (pauses trickle) RoundTrip(r *http.Request) (*http.Response, error) {
	body, sender := io.Pipe()
	go func() {
		for _, pause := range pauses {
			select {
			case <-time.After(pause):
				_, _ = sender.Write([]byte{0})
			case <-r.Context().Done():
				sender.CloseWithError(context.Cause(r.Context()))
				return
			}
		}
		sender.CloseWithError(nil)
	}()
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func TestStreamingEndsOnAStallAndNotOnLength(t *testing.T) {
	const short, long = 50 * time.Second, 70 * time.Second
	for _, c := range []struct {
		pauses trickle
		bytes  int64
		err    error
	}{
		{trickle{short, short, short}, 3, nil},
		{trickle{short, long}, 1, reconcile.ErrUnavailable},
	} {
		synctest.Test(t, func(t *testing.T) {
			client := http.Client{Transport: httpx.Streaming(&http.Client{Transport: c.pauses}, time.Minute)}
			reply, err := client.Get("https://registry.test/blob")
			if err != nil {
				t.Fatal(err)
			}
			defer reply.Body.Close()
			if n, err := io.Copy(io.Discard, reply.Body); n != c.bytes || !errors.Is(err, c.err) {
				t.Errorf("%v: got %d bytes and %v", c.pauses, n, err)
			}
		})
	}
}
