package runs

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/webhook"
)

// metrics have no label for a schedule or a target, so their number stays fixed.
type metrics struct {
	invocations, refusals *prometheus.CounterVec
	runs, finished        *prometheus.CounterVec
	deliveries            *prometheus.CounterVec
	disabled              prometheus.Counter
	lateness              prometheus.Histogram
}

func newMetrics(registry prometheus.Registerer, backlog func() float64) *metrics {
	factory := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "cronbridge_backlog_runs", Help: "Runs that could be sent now or are being sent, on all replicas."}, backlog)
	m := &metrics{
		invocations: counter("cronbridge_invocations_total", "Invocations that reached the gate.", "outcome"),
		refusals:    counter("cronbridge_invocations_refused_total", "Requests to invoke that were answered 429 for load.", "code"),
		runs:        counter("cronbridge_runs_total", "Runs and recorded reasons, by what fired them.", "source"),
		finished:    counter("cronbridge_runs_finished_total", "Runs that have ended.", "state", "reason"),
		deliveries:  counter("cronbridge_deliveries_total", "Webhooks sent, by what the reply meant; postponed is a 429.", "verdict"),
		disabled:    counter("cronbridge_schedules_disabled_total", "Schedules that were disabled.").WithLabelValues(),
		lateness: factory.NewHistogram(prometheus.HistogramOpts{
			Name:    "cronbridge_run_lateness_seconds",
			Help:    "From an occurrence until its run was committed.",
			Buckets: []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 30, 60, 180, 600, 3600},
		}),
	}
	m.startAtZero()
	return m
}

// startAtZero makes the series that alerts watch, since Prometheus sees no increase in one that first appears at 1.
func (m *metrics) startAtZero() {
	m.runs.WithLabelValues(string(client.SourceBackstop))
	for _, code := range []client.Code{client.CodeBacklogFull, client.CodeRateLimited} {
		m.refusals.WithLabelValues(string(code))
	}
	for verdict := webhook.Succeeded; verdict <= webhook.Failed; verdict++ {
		m.deliveries.WithLabelValues(verdict.String())
	}
	for state, reasons := range map[client.RunState][]client.Reason{
		client.RunSucceeded: {""},
		client.RunFailed:    {client.ReasonRejected, client.ReasonExhausted, client.ReasonGone, client.ReasonTimeout, client.ReasonReported},
		client.RunSkipped:   {client.ReasonOverlap, client.ReasonMissed, client.ReasonSuperseded, client.ReasonExpired},
	} {
		for _, reason := range reasons {
			m.finished.WithLabelValues(string(state), string(reason))
		}
	}
}

// committed tells the rest of the process, and the operator, what a ledger did.
func (s *Service) committed(l *ledger) {
	if l.newWaits {
		nudge(s.newWaits)
	}
	if l.unplanned {
		nudge(s.unplanned)
	}
	if len(l.misplaced) > 0 {
		e := l.misplaced[0]
		s.cfg.Log.Warn("some schedules cannot go to their backend", "schedules", len(l.misplaced), "schedule", e.ID, "error", e.PlacementError)
	}
	s.totals.count(l.finished)
	var backstopped, missed tally
	now := max(l.now, store.At(s.store.Time()))
	for _, run := range l.added {
		s.metrics.runs.WithLabelValues(string(run.Source)).Inc()
		if run.Source != client.SourceManual && run.Source != client.SourceDevice && run.State != client.RunSkipped {
			s.metrics.lateness.Observe(now.Sub(run.At).Seconds())
		}
		if run.Source == client.SourceBackstop {
			backstopped.add(run.ScheduleID)
		}
	}
	for _, run := range l.finished {
		s.metrics.finished.WithLabelValues(string(run.State), string(run.Reason)).Inc()
		if run.Reason == client.ReasonMissed {
			missed.add(run.ScheduleID)
		}
		if run.State == client.RunFailed {
			s.cfg.Log.Warn("a run failed", "schedule", run.ScheduleID, "run", run.ID, "reason", run.Reason)
		}
	}
	for _, e := range l.disabled {
		s.metrics.disabled.Inc()
		s.cfg.Log.Warn("a schedule was disabled", "schedule", e.ID, "failures", e.Failures)
	}
	if backstopped.count > 0 {
		s.cfg.Log.Warn("the backstop fired what a provider did not: check it with cronbridge doctor", "runs", backstopped.count, "schedule", backstopped.example)
	}
	if missed.count > 0 {
		s.cfg.Log.Warn("overdue occurrences were missed", "schedules", missed.count, "schedule", missed.example)
	}
}

// tally sums up for one log line what an outage does to thousands of schedules.
type tally struct {
	count   int
	example string
}

func (t *tally) add(scheduleID string) {
	t.count++
	t.example = scheduleID
}
