// Package builtin is cronbridge's own scheduler: a clock that asks what is due,
// and ticks for it through the same gate as any other scheduler.
//
// It keeps no state and does not read the time of day, so any number may run at
// once, in the server or apart from it, and none can fire early.
package builtin

import (
	"context"
	"log/slog"
	"slices"
	"time"
)

// Tick says that a schedule's time has come.
type Tick struct {
	ScheduleID string
	Time       time.Time

	// Backstop is set if a remote backend should have ticked already, and has not.
	Backstop bool
}

// Gate is all that the clock needs.
type Gate interface {
	// Due returns up to limit ticks to invoke now. If there are none, it says
	// how long until there is one.
	Due(ctx context.Context, limit int) (ticks []Tick, nextIn time.Duration, err error)

	// Invoke settles ticks, after which they are no longer due. Repeating one is harmless.
	Invoke(ctx context.Context, ticks []Tick) error
}

const (
	batchSize = 1000

	// poll is how soon the clock notices a schedule that was saved while it slept.
	poll = 250 * time.Millisecond

	pauseAfterError = time.Second
)

// Run ticks until ctx ends. It outlasts any error, since what is due stays due.
func Run(ctx context.Context, gate Gate, log *slog.Logger) {
	c := clock{gate: gate}
	for failing := false; ctx.Err() == nil; {
		wait, err := c.step(ctx)
		switch {
		case ctx.Err() != nil:
		case err != nil && !failing:
			log.Warn("the clock cannot tick, and will keep trying", "error", err)
		case err == nil && failing:
			log.Info("the clock is ticking again")
		}
		if failing = err != nil; failing {
			wait = pauseAfterError
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

type clock struct {
	gate Gate
	last []Tick
}

// step ticks for one batch, and returns how long to sleep.
func (c *clock) step(ctx context.Context) (time.Duration, error) {
	ticks, nextIn, err := c.gate.Due(ctx, batchSize)
	if err != nil || len(ticks) == 0 {
		return min(nextIn, poll), err
	}
	if err := c.gate.Invoke(ctx, ticks); err != nil {
		return 0, err
	}
	stuck := slices.Equal(ticks, c.last) // a gate that will not take them is not to be hammered
	if c.last = ticks; stuck {
		return poll, nil
	}
	return 0, nil
}
