package loop

import (
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/qontract-go/reconcile"
)

// metrics are the loop's own. A scrape sees them all as of the same run.
type metrics struct {
	labels      prometheus.Labels
	integration *measurements
	leader      prometheus.Gauge

	mu                          sync.Mutex
	starts                      prometheus.Counter
	seconds, status             *prometheus.GaugeVec // without labels, and absent until a run has ended
	actions, problems           *prometheus.GaugeVec
	actionsTotal, problemsTotal *prometheus.CounterVec
}

func gauge(name, help string, fixed prometheus.Labels, labels ...string) *prometheus.GaugeVec {
	return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "qontract_reconcile_" + name, Help: help, ConstLabels: fixed}, labels)
}

func counter(name, help string, fixed prometheus.Labels, labels ...string) *prometheus.CounterVec {
	return prometheus.NewCounterVec(prometheus.CounterOpts{Name: "qontract_reconcile_" + name, Help: help, ConstLabels: fixed}, labels)
}

func lastRunGauges(fixed prometheus.Labels) (seconds, status *prometheus.GaugeVec) {
	return gauge("last_run_seconds", "How long the last run took.", fixed), gauge("last_run_status", "The exit code of the last run.", fixed)
}

// labelValue mends text that would make the client panic.
func labelValue(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func newMetrics(opts Options) *metrics {
	fixed := prometheus.Labels{
		"integration": labelValue(opts.Integration), "shards": strconv.Itoa(max(opts.Shard.Count, 1)), "shard_id": labelValue(opts.shardID()),
	}
	m := &metrics{
		labels:        fixed,
		integration:   &measurements{series: map[string]*series{}},
		leader:        gauge("leader", "1 while this replica does the work, and 0 while it stands by.", fixed).WithLabelValues(),
		starts:        counter("execution_counter_total", "Runs started.", fixed).WithLabelValues(),
		actions:       gauge("last_run_actions", "The actions of the last run.", fixed, "target", "kind", "outcome"),
		problems:      gauge("last_run_problems", "The problems of the last run.", fixed, "target"),
		actionsTotal:  counter("actions_total", "The actions of all runs.", fixed, "target", "kind", "outcome"),
		problemsTotal: counter("problems_total", "The problems of all runs.", fixed, "target"),
	}
	m.seconds, m.status = lastRunGauges(fixed)
	return m
}

func (m *metrics) collectors() []prometheus.Collector {
	return []prometheus.Collector{m.leader, m.starts, m.seconds, m.status, m.actions, m.problems, m.actionsTotal, m.problemsTotal}
}

func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, collector := range m.collectors() {
		collector.Describe(out)
	}
}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, collector := range m.collectors() {
		collector.Collect(out)
	}
}

func (m *metrics) begin() {
	m.starts.Inc()
	m.integration.begin()
}

// end takes a nil report from a run that was skipped or could not be planned.
func (m *metrics) end(status int, took time.Duration, report *reconcile.Report) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.seconds.WithLabelValues().Set(took.Seconds())
	m.status.WithLabelValues().Set(float64(status))
	m.actions.Reset()
	m.problems.Reset()
	if report == nil {
		return
	}
	m.integration.dropStale()
	for _, result := range report.Results {
		outcome := string(result.Outcome)
		if result.Outcome == reconcile.Skipped && result.Err == nil {
			outcome = "planned"
		}
		labels := []string{labelValue(result.Action.Target), labelValue(string(result.Action.Kind)), outcome}
		m.actions.WithLabelValues(labels...).Inc()
		m.actionsTotal.WithLabelValues(labels...).Inc()
	}
	for _, problem := range report.Problems {
		m.problems.WithLabelValues(labelValue(problem.Target)).Inc()
		m.problemsTotal.WithLabelValues(labelValue(problem.Target)).Inc()
	}
}
