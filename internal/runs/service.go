// Package runs decides what runs, and sees each run to its end.
//
// Every change goes through a ledger: a transaction that locks some schedules,
// applies the rules to them in memory, and commits their rows, their runs and
// the jobs that deliver them together. Read ledger.go first; then gate.go and
// settle.go, which turn ticks into runs; then lifecycle.go, deliver.go and
// outcome.go, which finish them.
package runs

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/schedule"
	"github.com/cronbridge/cronbridge/translate"
	"github.com/cronbridge/cronbridge/webhook"
)

// Settings are an operator's choices.
type Settings struct {
	Namespace       string
	DefaultTimezone string
	DefaultBackend  translate.Backend
	Backstop        time.Duration // 0 turns it off
	MaxBacklog      int64
	FailureLimit    int64         // 0 never disables
	MaxInFlight     int           // requests to one origin from this process
	Retention       time.Duration // of finished runs; 0 keeps them for ever
	NotifyURL       string        // may hold a secret; "" turns notices off
}

// Config is all that a [Service] needs.
type Config struct {
	Settings
	Store   *store.Store
	Remotes []providers.Info // the remote backends that are configured
	Guard   *webhook.Guard
	Sender  *webhook.Sender
	Now     func() time.Time // stamps attempts; the store tells the time for scheduling
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Service keeps schedules and their runs. It is safe for concurrent use, also
// by several processes on one PostgreSQL database. An error is either a
// [*Refusal], or means that the request should be tried again.
type Service struct {
	cfg     Config
	store   *store.Store
	jobs    *store.Jobs
	metrics *metrics

	timings  *memo[*schedule.Schedule]
	policies *memo[*policy]
	targets  *memo[webhook.Target]

	saves    *batcher[*save]
	ticks    *batcher[[]*tick]
	outcomes *batcher[outcome]

	timerTicks *batcher[[]*tick]
	plans      plans
	unplanned  chan struct{} // wakes the reconciler

	totals    totals
	forecasts forecasts

	origins     *origins
	backlog     backlog
	fullBatchAt atomic.Pointer[time.Time] // when the gate last had all the ticks that it could take
	newWaits    chan struct{}             // wakes the waker
	draining    chan struct{}             // closed when no more sends may start
}

// New returns a service. It delivers nothing until [Service.Run] is called.
func New(cfg Config) (*Service, error) {
	s := &Service{
		cfg:      cfg,
		store:    cfg.Store,
		timings:  newMemo(readTiming),
		policies: newMemo(readPolicy),
		targets:  newMemo(decode[webhook.Target]),
		origins:  newOrigins(cfg.MaxInFlight),
		newWaits: make(chan struct{}, 1),
		draining: make(chan struct{}),
	}
	s.forecasts.wanted = make(chan chan struct{})
	s.metrics = newMetrics(cfg.Metrics, s.measureBacklog)
	s.addGauges(cfg.Metrics)
	s.saves = &batcher[*save]{limit: savesPerBatch, flush: s.saveBatch}
	s.ticks = &batcher[[]*tick]{limit: ticksPerBatch, weigh: func(t []*tick) int { return len(t) }, flush: s.gateBatch}
	s.timerTicks = &batcher[[]*tick]{limit: ticksPerBatch, weigh: s.ticks.weigh, flush: s.recordTicks}
	s.unplanned = make(chan struct{}, 1)
	s.outcomes = &batcher[outcome]{limit: outcomesPerBatch, linger: s.outcomeLinger, hurried: make(chan struct{}, 1), flush: s.recordBatch}

	var err error
	if s.jobs, err = s.newJobs(); err != nil {
		return nil, fmt.Errorf("set up jobs: %w", err)
	}
	return s, nil
}

// Run delivers runs until ctx ends, and then waits up to [DrainTime] for the
// replies that are on their way.
func (s *Service) Run(ctx context.Context) error {
	if err := s.startJobs(ctx); err != nil {
		return err
	}
	var loops sync.WaitGroup
	loops.Go(func() { s.repeat(ctx, "wake waiting runs", s.newWaits, s.wake) })
	loops.Go(func() { s.repeat(ctx, "sweep for lost jobs", nil, s.sweep) })
	loops.Go(func() { s.repeat(ctx, "take schedules back from devices", nil, s.takeBack) })
	loops.Go(func() { s.announceSnoozed(ctx) })
	loops.Go(func() { s.repeat(ctx, "save the overview's totals", nil, s.saveTotals) })
	loops.Go(func() { s.repeat(ctx, "forecast the load", nil, s.forecastWhenWanted) })
	loops.Go(func() { s.repeat(ctx, "prepare for searches", nil, s.prepareSearch) })
	defer s.saveLastTotals(ctx)
	loops.Go(func() { s.repeat(ctx, "prune history", nil, s.prune) })
	if s.cfg.NotifyURL != "" {
		loops.Go(func() { s.repeat(ctx, "send notices", nil, s.sendNotices) })
	}
	<-ctx.Done()
	close(s.draining)
	defer loops.Wait()
	return s.stopJobs(ctx)
}

// repeat calls step until ctx ends. After each call it waits as long as step
// asks, or until it is nudged.
func (s *Service) repeat(ctx context.Context, work string, nudged <-chan struct{}, step func(context.Context) (time.Duration, error)) {
	for ctx.Err() == nil {
		wait, err := step(ctx)
		if err != nil && ctx.Err() == nil {
			s.cfg.Log.Error("cannot "+work, "error", err)
			wait = time.Second
		}
		select {
		case <-time.After(wait):
		case <-nudged:
		case <-ctx.Done():
		}
	}
}

// nudge wakes the loop that waits on a channel, unless it has been nudged already.
func nudge(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
