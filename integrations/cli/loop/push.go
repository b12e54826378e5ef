package loop

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/push"

	"github.com/qontract-go/reconcile/internal/httpx"
	"github.com/qontract-go/reconcile/secretreader"
)

const pushTimeout = 10 * time.Second

// Pushgateway is where a loop puts each run's duration and status, under the job qontract-reconcile.
// A push that fails is logged, and changes nothing else.
type Pushgateway struct {
	// URL may appear in the log, so the password goes in its own field.
	URL      string
	Username string
	Password secretreader.Value
	// HTTPClient carries the requests. The default is a shared pool.
	HTTPClient *http.Client
}

func (p *Pushgateway) push(ctx context.Context, group prometheus.Labels, status int, took time.Duration) error {
	// The last run's result is pushed even when the process has been told to stop.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pushTimeout)
	defer cancel()

	seconds, code := lastRunGauges(nil) // the gateway adds the group's labels
	seconds.WithLabelValues().Set(took.Seconds())
	code.WithLabelValues().Set(float64(status))
	// A push replaces its group, so it is as safe to repeat as a read.
	client := httpx.NewClient(p.HTTPClient, httpx.Policy{IsRead: httpx.AllReads, MaxReply: 4 << 10})
	pusher := push.New(p.URL, "qontract-reconcile").Client(client).Collector(seconds).Collector(code)
	for name, value := range group {
		pusher.Grouping(name, value)
	}
	if p.Username != "" {
		pusher.BasicAuth(p.Username, p.Password.Reveal())
	}
	return pusher.PushContext(ctx)
}
