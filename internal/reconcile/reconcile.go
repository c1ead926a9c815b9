// Package reconcile keeps the remote schedulers in step with the database.
//
// A save only marks its schedule. The planner (planner.go) has package runs turn
// marked schedules into rows of timers; a keeper for each backend (keeper.go) makes
// the calls that those rows ask for; and a periodic pass (pass.go) compares them with
// what the provider really has. Each step commits before the next begins, so a
// server may die between any two. Replicas take turns by a lease, which spares
// the providers' quotas: no step relies on being alone.
package reconcile

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cronbridge/cronbridge/internal/runs"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/translate"
)

const (
	// poll is how soon work is noticed that time, or another replica, has brought.
	poll = 500 * time.Millisecond

	leaseTerm    = 10 * time.Second
	leaseRenewal = 2 * time.Second
)

// Config is all that a [Reconciler] needs.
type Config struct {
	Store     *store.Store
	Providers []providers.Provider
	Namespace string
	Log       *slog.Logger
	Metrics   prometheus.Registerer // may be nil

	// Only [Reconciler.Run] needs these.
	Runs           *runs.Service
	DefaultBackend translate.Backend
}

// Reconciler keeps timers. It is safe for concurrent use.
type Reconciler struct {
	cfg     Config
	store   *store.Store
	keepers []*keeper
	metrics *metrics
	readied signal // a timer has become ready
}

// New returns a reconciler. It does nothing by itself until [Reconciler.Run] is called.
func New(cfg Config) *Reconciler {
	r := &Reconciler{cfg: cfg, store: cfg.Store, metrics: newMetrics(cfg.Metrics, cfg.Store), readied: newSignal()}
	for _, provider := range cfg.Providers {
		r.keepers = append(r.keepers, newKeeper(r, provider))
	}
	return r
}

// Run reconciles until ctx ends, whenever this replica holds the lease. It
// outlasts any error, since what is to be done stays in the database.
func (r *Reconciler) Run(ctx context.Context) {
	if !r.store.Shared() {
		r.lead(ctx)
		return
	}
	holder := rand.Text()
	var resign func()
	for ctx.Err() == nil {
		// An error counts as a loss. The clock and the API report a database that is away.
		switch held, _ := r.store.HoldLease(ctx, holder, leaseTerm); {
		case held && resign == nil:
			resign = start(ctx, r.lead)
		case !held && resign != nil:
			resign()
			resign = nil
		}
		sleep(ctx, leaseRenewal, nil)
	}
	if resign != nil {
		resign()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_, _ = r.store.HoldLease(ctx, holder, 0) // or else it runs out
	}
}

func (r *Reconciler) lead(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { (&planner{Reconciler: r}).run(ctx) })
	loops.Go(func() { r.periodically(ctx, "prune old ticks", r.pruneTicks) })
	for _, k := range r.keepers {
		loops.Go(func() { k.run(ctx) })
		loops.Go(func() { r.periodically(ctx, "check the timers on "+string(k.info.Backend), k.check) })
	}
	loops.Wait()
}

// periodically calls work now, and then after each pause by the store's clock.
func (r *Reconciler) periodically(ctx context.Context, what string, work func(context.Context) error) {
	const pause, pauseAfterError = 10 * time.Minute, time.Minute
	for next := store.Instant(0); ctx.Err() == nil; sleep(ctx, 2*poll, nil) {
		if now, err := r.store.Now(ctx); err != nil || now < next && next <= now.Add(pause) {
			continue
		}
		wait := pause
		if r.failed(ctx, what, work(ctx)) {
			wait = pauseAfterError
		}
		now, _ := r.store.Now(ctx) // without it, the work is due again
		next = now.Add(wait)
	}
}

// pruneTicks keeps ticks for longer than any provider repeats them.
func (r *Reconciler) pruneTicks(ctx context.Context) error {
	const keep = 25 * time.Hour
	now, err := r.store.Now(ctx)
	if err != nil {
		return err
	}
	return r.store.PruneTicks(ctx, now.Add(-keep))
}

// failed reports whether there is an error, and logs it unless it comes of stopping.
func (r *Reconciler) failed(ctx context.Context, what string, err error) bool {
	if err != nil && ctx.Err() == nil {
		r.cfg.Log.Error("cannot "+what, "error", err)
	}
	return err != nil
}

// start runs work until stop is called, which waits for it.
func start(ctx context.Context, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// signal wakes a loop. Those that are sent while it is busy count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func sleep(ctx context.Context, d time.Duration, wake signal) {
	select {
	case <-time.After(d):
	case <-wake:
	case <-ctx.Done():
	}
}
