package reconcile

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/cronbridge/cronbridge/internal/store"
)

type metrics struct {
	calls, repairs, refused *prometheus.CounterVec
	orphans, checked        *prometheus.GaugeVec
}

func newMetrics(registry prometheus.Registerer, s *store.Store) *metrics {
	if registry != nil {
		registry.MustRegister(timerCollector{s, prometheus.NewDesc("cronbridge_timers", "Timers in the database, on all replicas.", []string{"backend", "state"}, nil)})
	}
	factory := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string) *prometheus.GaugeVec {
		return factory.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, []string{"backend"})
	}
	return &metrics{
		calls:   counter("cronbridge_provider_calls_total", "Calls to a remote scheduler.", "backend", "call", "result"),
		repairs: counter("cronbridge_timer_repairs_total", "Timers that were found deleted, disabled or changed.", "backend"),
		refused: counter("cronbridge_callbacks_refused_total", "Callbacks in a provider's shape that could not be verified.", "backend"),
		orphans: gauge("cronbridge_orphan_timers", "Timers of this namespace that the database does not know, at the last pass."),
		checked: gauge("cronbridge_timers_checked_timestamp_seconds", "When this process last read all of a backend's timers."),
	}
}

// startAtZero makes the series that alerts watch, since Prometheus sees no increase in one that first appears at 1.
func (m *metrics) startAtZero(backend string) {
	m.repairs.WithLabelValues(backend)
	m.refused.WithLabelValues(backend)
	for _, call := range []string{"create", "list", "read", "delete"} {
		m.calls.WithLabelValues(backend, call, "error")
	}
}

// timerCollector counts timers when it is asked, and says nothing while the database is away.
type timerCollector struct {
	store *store.Store
	desc  *prometheus.Desc
}

func (c timerCollector) Describe(descs chan<- *prometheus.Desc) {
	descs <- c.desc
}

func (c timerCollector) Collect(samples chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	counts, _ := c.store.CountTimers(ctx)
	for _, count := range counts {
		samples <- prometheus.MustNewConstMetric(c.desc, prometheus.GaugeValue, float64(count.Count), count.Backend, count.State)
	}
}
