package httpx_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/fakehttp"
	"github.com/qontract-go/reconcile/internal/httpx"
)

func echo() *fakehttp.Server {
	return fakehttp.New(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			w.Header().Set("Location", to)
			w.WriteHeader(http.StatusFound)
		}
		_, _ = io.Copy(w, r.Body)
	}))
}

func send(ctx context.Context, client *http.Client, method, url string) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader("body"))
	if err != nil {
		return 0, err
	}
	reply, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	return reply.StatusCode, reply.Body.Close()
}

func TestWhatIsTriedAgain(t *testing.T) {
	for name, c := range map[string]struct {
		method        string
		policy        httpx.Policy
		fault         fakehttp.Fault
		tries, status int
		err           error
		wait          time.Duration
	}{
		"a read that fails twice":      {"GET", httpx.Policy{IsRead: httpx.GetIsRead}, fakehttp.Fault{Times: 2}, 3, 200, nil, 300 * time.Millisecond},
		"a read that keeps failing":    {"GET", httpx.Policy{IsRead: httpx.GetIsRead}, fakehttp.Fault{}, 4, 500, nil, 0},
		"a read that is dropped":       {"POST", httpx.Policy{IsRead: httpx.AllReads}, fakehttp.Fault{Drop: true}, 4, 0, reconcile.ErrUnavailable, 0},
		"a read that is not found":     {"GET", httpx.Policy{IsRead: httpx.GetIsRead}, fakehttp.Fault{Status: 404}, 1, 404, nil, 0},
		"a GET that is not a read":     {"GET", httpx.Policy{}, fakehttp.Fault{}, 1, 500, nil, 0},
		"a write that is dropped":      {"POST", httpx.Policy{}, fakehttp.Fault{Drop: true}, 1, 0, reconcile.ErrOutcomeUnknown, 0},
		"a write behind a gateway":     {"POST", httpx.Policy{}, fakehttp.Fault{Status: 504}, 1, 0, reconcile.ErrOutcomeUnknown, 0},
		"a write that gets 503":        {"POST", httpx.Policy{}, fakehttp.Fault{Status: 503}, 1, 503, nil, 0},
		"an unprocessed write":         {"POST", httpx.Policy{UnavailableIsUnprocessed: true}, fakehttp.Fault{Status: 503, Times: 1}, 2, 200, nil, 0},
		"a rate limit":                 {"POST", httpx.Policy{}, fakehttp.Fault{Status: 429, RetryAfter: "7", Times: 6}, 7, 200, nil, 42 * time.Second},
		"a rate limit that lasts":      {"GET", httpx.Policy{}, fakehttp.Fault{Status: 429, RetryAfter: "3600"}, 1, 429, nil, 0},
		"a reply that is too large":    {"GET", httpx.Policy{IsRead: httpx.AllReads, MaxReply: 3}, fakehttp.Fault{Method: "none"}, 1, 0, reconcile.ErrUnavailable, 0},
		"a reply that is at the limit": {"GET", httpx.Policy{MaxReply: 4}, fakehttp.Fault{Method: "none"}, 1, 200, nil, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				fake, start := echo(), time.Now()
				fake.Inject(c.fault)
				status, err := send(t.Context(), httpx.NewClient(fake.HTTPClient(), c.policy), c.method, "http://service.test")
				requests := fake.Requests()
				if status != c.status || !errors.Is(err, c.err) || len(requests) != c.tries || time.Since(start) < c.wait || requests[c.tries-1].Body != "body" {
					t.Errorf("got %d, %v after %d tries and %s", status, err, len(requests), time.Since(start))
				}
			})
		})
	}
}

func TestTimeoutAndCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := echo()
		client := httpx.NewClient(fake.HTTPClient(), httpx.Policy{IsRead: httpx.GetIsRead})
		fake.SetLatency(time.Hour)
		if _, err := send(t.Context(), client, "POST", "http://service.test"); !errors.Is(err, reconcile.ErrOutcomeUnknown) || !strings.Contains(err.Error(), "no reply within 1m0s") {
			t.Errorf("got %v", err)
		}
		fake.SetLatency(0)
		fake.Inject(fakehttp.Fault{Status: 429, RetryAfter: "30"})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		if _, err := send(ctx, client, "POST", "http://service.test"); !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, reconcile.ErrOutcomeUnknown) || time.Since(start) != time.Second {
			t.Errorf("got %v after %s", err, time.Since(start))
		}
	})
}

func TestWriteToAnUntrustedServerWasNotSent(t *testing.T) {
	server := httptest.NewTLSServer(echo())
	defer server.Close()
	if _, err := send(t.Context(), httpx.NewClient(nil, httpx.Policy{}), "POST", server.URL); !errors.Is(err, reconcile.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

func TestRedirectsStayOnTheHostAndTheMethod(t *testing.T) {
	for request, want := range map[string]int{"GET /next": 200, "POST /next": 302, "GET http://other.test/": 302, "GET http://service.test/": 302} {
		method, to, _ := strings.Cut(request, " ")
		if status, err := send(t.Context(), httpx.NewClient(echo().HTTPClient(), httpx.Policy{}), method, "https://service.test/?to="+to); status != want || err != nil {
			t.Errorf("%s: got %d, %v", request, status, err)
		}
	}
}

func TestFailingHostIsLeftAloneForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := echo()
		client := httpx.NewClient(fake.HTTPClient(), httpx.Policy{})
		fake.Inject(fakehttp.Fault{Match: func(r fakehttp.Request) bool { return r.Host == "down.test" }})
		var err error
		for range 100 {
			_, err = send(t.Context(), client, "POST", "http://down.test")
		}
		if _, ok := errors.AsType[*httpx.DownError](err); !ok || len(fake.Requests()) != 30 {
			t.Errorf("got %v after %d requests", err, len(fake.Requests()))
		}
		if status, _ := send(t.Context(), client, "POST", "http://up.test"); status != http.StatusOK {
			t.Errorf("another host gave %d", status)
		}
		fake.Heal()
		time.Sleep(30 * time.Second)
		if status, err := send(t.Context(), client, "POST", "http://down.test"); status != http.StatusOK {
			t.Errorf("after the pause got %d, %v", status, err)
		}
	})
}
