package reconcile

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cronbridge/cronbridge/internal/runs"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/providers"
)

const (
	callsAtOnce = 8

	firstBackoff   = time.Second
	longestBackoff = 5 * time.Minute

	// failuresToNotify keeps a passing fault from reaching the operator.
	failuresToNotify = 3
)

// keeper makes the calls that one backend's rows ask for. Each timer succeeds or fails alone.
type keeper struct {
	*Reconciler
	provider *pacedProvider
	info     providers.Info
	due      signal // a timer may need a call

	mu      sync.Mutex
	tending map[string]chan struct{} // closed when the timer's call is over

	refusal atomic.Pointer[refusal] // the last callback that was turned away
}

func newKeeper(r *Reconciler, provider providers.Provider) *keeper {
	r.metrics.startAtZero(string(provider.Info().Backend))
	return &keeper{
		Reconciler: r, provider: pace(provider, r.metrics), info: provider.Info(),
		due: newSignal(), tending: map[string]chan struct{}{},
	}
}

func (k *keeper) run(ctx context.Context) {
	// A restart may have brought the cure.
	k.failed(ctx, "retry timers", k.store.RetryTimers(ctx, k.info.Backend))
	var calls sync.WaitGroup
	defer calls.Wait()
	for ; ctx.Err() == nil; sleep(ctx, poll, k.due) {
		names, err := k.dueTimers(ctx)
		if k.failed(ctx, "read timers", err) {
			sleep(ctx, time.Second, nil)
		}
		for _, name := range names {
			if !k.tryClaim(name) {
				continue
			}
			calls.Go(func() {
				if k.failed(ctx, "record a timer", k.tend(ctx, name)) {
					sleep(ctx, time.Second, nil)
				}
				k.unclaim(name)
			})
		}
	}
}

func (k *keeper) dueTimers(ctx context.Context) ([]string, error) {
	now, err := k.store.Now(ctx)
	if err != nil {
		return nil, err
	}
	return k.store.DueTimers(ctx, k.info.Backend, now, 2*callsAtOnce)
}

// tryClaim reserves a timer for one call, unless it or the keeper is busy.
func (k *keeper) tryClaim(name string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.tending[name] != nil || len(k.tending) >= callsAtOnce {
		return false
	}
	k.tending[name] = make(chan struct{})
	return true
}

// claim reserves a timer, once any call for it is over.
func (k *keeper) claim(name string) {
	for {
		k.mu.Lock()
		over := k.tending[name]
		if over == nil {
			k.tending[name] = make(chan struct{})
		}
		k.mu.Unlock()
		if over == nil {
			return
		}
		<-over
	}
}

func (k *keeper) unclaim(name string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	close(k.tending[name])
	delete(k.tending, name)
	k.due.send()
}

// tend does what a claimed timer's row asks for, if that is due. The provider's
// error goes on the row, and only the database's is returned.
func (k *keeper) tend(ctx context.Context, name string) error {
	t, err := k.store.Timer(ctx, name)
	if err != nil || t == nil {
		return err
	}
	now, err := k.store.Now(ctx)
	switch {
	case err != nil || t.DueAt == 0 || t.DueAt > now:
		return err
	case t.State == store.TimerPending:
		return k.register(ctx, t, now)
	default:
		return k.release(ctx, t)
	}
}

// current reports whether a timer is one that this server's settings would make.
// Any other is from before they changed, and about to be released.
func (k *keeper) current(t *store.Timer) bool {
	return t.Name == providers.Name(k.cfg.Namespace, k.info, t.Timing())
}

var errFormerSettings = errors.New("the timer belongs to the server's former settings: wait for the schedule to be planned again")

func (k *keeper) register(ctx context.Context, t *store.Timer, now store.Instant) error {
	state, resource, failure := store.TimerRegistered, "", error(nil)
	if at, once := t.Timing().At(); once && store.At(at) <= now {
		state = store.TimerLapsed
	} else if k.current(t) {
		resource, failure = k.create(ctx, providers.Timer{Name: t.Name, Timer: t.Timing()})
	} else {
		failure = errFormerSettings
	}
	if failure == nil {
		defer k.readied.send()
	}
	return k.record(ctx, t, failure, func(row *store.Timer, now store.Instant) *store.Timer {
		switch {
		case row == nil: // someone else released it meanwhile, perhaps before it was there to delete
			row = new(*t)
			row.Become(store.TimerReleased, now)
		case row.State == store.TimerReleased: // and may be deleting it now, too early
			row.Become(store.TimerReleased, now)
		case row.State == store.TimerRegistered && failure != nil: // by someone else, whose timer this may have deleted
			row.Become(store.TimerPending, store.AtOnce)
		case row.Version != t.Version:
		case failure != nil:
			backOff(row, failure, now)
		default:
			row.Become(state, 0)
			row.Resource = resource
		}
		return row
	})
}

// create makes sure that the provider has a timer as it should be. Timers are never edited.
func (k *keeper) create(ctx context.Context, t providers.Timer) (resource string, err error) {
	if resource, err = k.provider.Create(ctx, t); !errors.Is(err, providers.ErrExists) {
		return resource, err
	}
	switch observed, err := k.provider.Read(ctx, t); {
	case errors.Is(err, providers.ErrNotFound):
	case err != nil || observed.Drift == "":
		return observed.Resource, err
	default:
		if err := k.provider.Delete(ctx, t.Name); err != nil {
			return "", err
		}
	}
	if resource, err = k.provider.Create(ctx, t); errors.Is(err, providers.ErrExists) {
		err = errors.New("the changed timer of this name is still being deleted: this is tried again")
	}
	return resource, err
}

func (k *keeper) release(ctx context.Context, t *store.Timer) error {
	var failure error
	// A copy of another namespace's database has rows for timers that are not ours to delete.
	if strings.HasPrefix(t.Name, providers.Prefix(k.cfg.Namespace)) {
		failure = k.provider.Delete(ctx, t.Name)
	}
	return k.record(ctx, t, failure, func(row *store.Timer, now store.Instant) *store.Timer {
		switch {
		case row == nil:
		case row.State != store.TimerReleased && row.State != store.TimerProbe: // it gained a subscriber meanwhile
			row.Become(store.TimerPending, store.AtOnce)
		case row.Version != t.Version: // and lost it again, and may have been created in between
		case failure != nil:
			backOff(row, failure, now)
		default:
			return nil
		}
		return row
	})
}

// record writes the result of a call, even if the server is stopping. A call
// that was cut short by that may have had its effect, and leaves its row due.
func (k *keeper) record(ctx context.Context, t *store.Timer, failure error, edit func(*store.Timer, store.Instant) *store.Timer) error {
	if failure != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	if failure != nil && t.Failures == 0 {
		k.cfg.Log.Warn("a call for a timer failed, and will be tried again", "backend", t.Backend, "timer", t.Name, "state", t.State, "error", failure)
	}
	ctx = context.WithoutCancel(ctx)
	err := k.store.EditTimer(ctx, t.Name, edit)
	if err != nil || failure == nil || t.State != store.TimerPending || t.Failures+1 != failuresToNotify || k.cfg.Runs == nil {
		return err
	}
	return k.store.Update(ctx, func(ctx context.Context, tx *store.Tx) error {
		return k.cfg.Runs.Notify(ctx, tx, runs.NoticeRegistration, runs.Incident{Timer: t.Name, Message: failure.Error()})
	})
}

// backOff doubles the wait with each failure, with jitter so that timers which failed together drift apart.
func backOff(t *store.Timer, failure error, now store.Instant) {
	wait := min(firstBackoff<<min(t.Failures, 16), longestBackoff)
	t.Error, t.DueAt = failure.Error(), now.Add(wait-rand.N(wait/4))
	t.Failures++
}
