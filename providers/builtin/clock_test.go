package builtin_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cronbridge/cronbridge/providers/builtin"
)

// gate has ticks that fall due by the bubble's clock, and notes how late each is invoked.
type gate struct {
	mu       sync.Mutex
	pending  []builtin.Tick // oldest first
	lateness map[string]time.Duration
	asked    int

	dueErr, invokeErr error
	deaf              bool // it answers, and settles nothing
}

func (g *gate) change(edit func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	edit()
}

func (g *gate) add(id string, in time.Duration) {
	g.change(func() { g.pending = append(g.pending, builtin.Tick{ScheduleID: id, Time: time.Now().Add(in)}) })
}

func (g *gate) Due(_ context.Context, limit int) (ticks []builtin.Tick, nextIn time.Duration, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.asked++; g.dueErr != nil {
		return nil, 0, g.dueErr
	}
	for _, tick := range g.pending {
		if wait := time.Until(tick.Time); wait > 0 || len(ticks) == limit {
			return ticks, wait, nil
		}
		ticks = append(ticks, tick)
	}
	return ticks, time.Minute, nil
}

func (g *gate) Invoke(_ context.Context, ticks []builtin.Tick) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.invokeErr != nil || g.deaf {
		return g.invokeErr
	}
	for _, tick := range ticks {
		g.lateness[tick.ScheduleID] = time.Since(tick.Time)
	}
	g.pending = slices.DeleteFunc(g.pending, func(tick builtin.Tick) bool {
		_, settled := g.lateness[tick.ScheduleID]
		return settled
	})
	return nil
}

// bubble runs a test with a gate, and a function that runs a clock on it for a while and returns its log.
func bubble(t *testing.T, test func(t *testing.T, g *gate, runFor func(time.Duration) string)) {
	synctest.Test(t, func(t *testing.T) {
		g := &gate{lateness: map[string]time.Duration{}}
		test(t, g, func(d time.Duration) string {
			var log strings.Builder
			ctx, cancel := context.WithTimeout(t.Context(), d)
			defer cancel()
			began := time.Now()
			builtin.Run(ctx, g, slog.New(slog.NewTextHandler(&log, nil)))
			if took := time.Since(began); took != d {
				t.Errorf("the clock stopped after %v, want %v", took, d)
			}
			return log.String()
		})
	})
}

func TestEveryTickOfABurstComesAtItsInstant(t *testing.T) {
	bubble(t, func(t *testing.T, g *gate, runFor func(time.Duration) string) {
		const burst = 5001
		g.add("soon", 7*time.Millisecond)
		for i := range burst {
			g.add(fmt.Sprint(i), time.Minute+37*time.Millisecond)
		}
		if log := runFor(2 * time.Minute); log != "" || len(g.lateness) != burst+1 {
			t.Errorf("%d ticks, and the log %q", len(g.lateness), log)
		}
		for id, late := range g.lateness {
			if late != 0 {
				t.Fatalf("%s was %v late", id, late)
			}
		}
	})
}

func TestAScheduleSavedWhileItSleepsIsNoticed(t *testing.T) {
	bubble(t, func(t *testing.T, g *gate, runFor func(time.Duration) string) {
		time.AfterFunc(1010*time.Millisecond, func() {
			g.add("due already", 0)
			g.add("next second", time.Second)
		})
		runFor(3 * time.Second)
		if len(g.lateness) != 2 || g.lateness["due already"] > 250*time.Millisecond || g.lateness["next second"] != 0 {
			t.Errorf("the ticks were late by %v", g.lateness)
		}
	})
}

func TestItOutlastsErrorsAndLogsEachOutageOnce(t *testing.T) {
	for name, broken := range map[string]func(*gate) *error{
		"asking":   func(g *gate) *error { return &g.dueErr },
		"invoking": func(g *gate) *error { return &g.invokeErr },
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, g *gate, runFor func(time.Duration) string) {
				*broken(g) = errors.New("away")
				g.add("billing", 0)
				time.AfterFunc(time.Minute, func() { g.change(func() { *broken(g) = nil }) })
				log := runFor(62 * time.Second)
				if late := g.lateness["billing"]; late < time.Minute || late > 61*time.Second || g.asked > 80 {
					t.Errorf("the tick was %v late, after asking %d times", late, g.asked)
				}
				if strings.Count(log, "error=away") != 1 || strings.Count(log, "ticking again") != 1 {
					t.Errorf("the log is:\n%s", log)
				}
			})
		})
	}
}

func TestAGateThatSettlesNothingIsNotHammered(t *testing.T) {
	bubble(t, func(t *testing.T, g *gate, runFor func(time.Duration) string) {
		g.deaf = true
		g.add("stuck", 0)
		if runFor(10 * time.Second); g.asked > 50 {
			t.Errorf("it asked %d times in ten seconds", g.asked)
		}
	})
}
