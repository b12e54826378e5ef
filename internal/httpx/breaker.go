package httpx

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/qontract-go/reconcile"
)

// A host is given up on after many requests in a row have failed, or a few slow ones.
const (
	manyFailures = 30
	fewFailures  = 3
	longOutage   = 45 * time.Second
	coolDown     = 30 * time.Second
)

// DownError refuses a request to a host that keeps failing. It is [reconcile.ErrUnavailable].
type DownError struct {
	Host string
	// Last is how the request that tipped the balance failed.
	Last string
}

func (e *DownError) Error() string {
	return fmt.Sprintf("stopped calling %s, which keeps failing (%s)", e.Host, e.Last)
}

// Unwrap returns the category.
func (*DownError) Unwrap() error { return reconcile.ErrUnavailable }

type breaker struct {
	mu      sync.Mutex
	outages map[string]*outage
}

type outage struct {
	failures int
	since    time.Time
	until    time.Time
	down     *DownError
}

func (b *breaker) allow(host string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if o := b.outages[host]; o != nil && time.Now().Before(o.until) {
		return o.down
	}
	return nil
}

func (b *breaker) record(host string, started time.Time, reply *http.Response, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err == nil && !transient(reply.StatusCode) {
		delete(b.outages, host)
		return
	}
	o := b.outages[host]
	if o == nil {
		if b.outages == nil {
			b.outages = map[string]*outage{}
		}
		o = &outage{since: started}
		b.outages[host] = o
	}
	o.failures++
	if o.failures < manyFailures && (o.failures < fewFailures || time.Since(o.since) < longOutage) {
		return
	}
	o.until = time.Now().Add(coolDown)
	if o.down == nil {
		if o.down = (&DownError{Host: host}); err != nil {
			o.down.Last = err.Error()
		} else {
			o.down.Last = fmt.Sprintf("status %d", reply.StatusCode)
		}
	}
}
