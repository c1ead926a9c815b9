package providers_test

import (
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/internal/fakes"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/schedule"
	"github.com/cronbridge/cronbridge/translate"
)

// The fakes refuse undocumented syntax and fire by their own reading of it, so
// this checks the whole way from a timing to a service's ticks.
func TestRegisteredPlansTickAtEveryOccurrence(t *testing.T) {
	now := time.Date(2027, 1, 1, 0, 0, 30, 0, time.UTC)
	end := now.AddDate(1, 3, 0)
	timings := []schedule.Timing{
		{Interval: "90m"}, {Interval: "7h"}, {Interval: "10d"},
		{RunAt: "2027-08-15T07:30:00Z"}, {RunAt: "2028-02-29T23:59:00Z"},
	}
	for _, zone := range []string{"UTC", "Europe/Berlin", "Africa/Cairo", "Australia/Lord_Howe"} {
		for _, expression := range []string{
			"0 9 * * 1-5", "0 9 1 * 0", "30 2 * * *", "0 0 * * 5-7", "15 22-2 * * FRI-MON", "5/20 */6 */2 * 1", "0 * * 3,4,10 0",
			"0 9 L * *", "0 9 L-2 * *", "0 9 LW * *", "0 9 1W,31W * *", "0 9 15W * *", "0 9 * * 5L", "0 9 * * 2#1,4#5", "0 0 29 2 *",
		} {
			timings = append(timings, schedule.Timing{Expression: expression, Timezone: zone})
		}
	}

	fakes.Each(t, func(t *testing.T, backend translate.Backend) {
		cloud := fakes.New(t, backend, fakes.Options{Clock: testenv.NewClock(now)})
		for _, timing := range timings {
			s, problems := schedule.Parse(timing, schedule.Defaults{Now: now})
			if s == nil {
				t.Fatalf("%+v: %v", timing, problems)
			}
			plan := translate.For(s, backend, now)
			ticks := ticksOf(t, cloud, plan.Timers, now, end)
			for at, ok := s.Next(now); ok && !at.After(end); at, ok = s.Next(at) {
				if !ticks[at.Unix()] {
					t.Errorf("%+v: none of %v ticks at %v", timing, plan.Timers, at)
					break
				}
			}
			if want := s.Count(now, end); plan.Fidelity == translate.Exact && int64(len(ticks)) != want {
				t.Errorf("%+v: the exact plan %v ticks %d times, want %d", timing, plan.Timers, len(ticks), want)
			}
		}
	})
}

// ticksOf registers timers for long enough to learn their ticks in (from, to].
func ticksOf(t *testing.T, cloud *fakes.Cloud, timers []translate.Timer, from, to time.Time) map[int64]bool {
	t.Helper()
	ticks := map[int64]bool{}
	for _, timing := range timers {
		timer := providers.Timer{Name: providers.Name("default", cloud.Provider.Info(), timing), Timer: timing}
		if _, err := cloud.Provider.Create(t.Context(), timer); err != nil {
			t.Errorf("%v: %v", timing, err)
			continue
		}
		for at := cloud.Next(timer.Name, from); !at.IsZero() && !at.After(to); at = cloud.Next(timer.Name, at) {
			ticks[at.Unix()] = true
		}
		cloud.Remove(timer.Name)
	}
	return ticks
}
