package reconcile_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/idempotency"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/schedule"
	"github.com/cronbridge/cronbridge/translate"
)

func variedTimings() map[string]schedule.Timing {
	const berlin = "Europe/Berlin"
	return map[string]schedule.Timing{
		"in the change":   {Expression: "30 2 * * *", Timezone: berlin},
		"skip and twice":  {Expression: "15 2 * * *", Timezone: berlin, DST: &schedule.DST{Gap: "skip", Repeat: "twice"}},
		"around it":       {Expression: "*/30 1-3 * * SUN", Timezone: berlin},
		"weekdays":        {Expression: "0 9 * * 1-5", Timezone: berlin},
		"either day":      {Expression: "0 9 1 * 0", Timezone: berlin},
		"last day":        {Expression: "0 18 L * *", Timezone: berlin},
		"last sunday":     {Expression: "0 12 * * 0L", Timezone: "America/New_York"},
		"nearest workday": {Expression: "0 7 31W * *", Timezone: "Asia/Kolkata"},
		"interval":        {Interval: "450m", Anchor: "2027-01-01T00:10:00Z"},
		"window":          {Interval: "90m", Anchor: "2027-01-01T00:00:00Z", Timezone: berlin, ActiveWindow: &schedule.Window{Days: []string{"sun"}, From: "01:00", To: "06:00"}},
	}
}

// The expected ids come from package schedule, and the fakes' ticks from each provider's own text.
func TestEveryBackendGivesTheSameRunIDs(t *testing.T) {
	t.Parallel()
	for season, from := range map[string]time.Time{
		"spring": time.Date(2027, time.March, 27, 12, 0, 30, 0, time.UTC),  // clocks go forward on the 28th
		"autumn": time.Date(2027, time.October, 29, 0, 0, 30, 0, time.UTC), // and back on the 31st
	} {
		until, timings := from.Add(5*24*time.Hour), variedTimings()
		timings["once"] = schedule.Timing{RunAt: from.Add(49 * time.Hour).Truncate(time.Minute).Format(time.RFC3339)}
		due := map[time.Time]int{} // how many occurrences there are at each instant
		var want []string
		for id, timing := range timings {
			s, diagnostics := schedule.Parse(timing, schedule.Defaults{})
			if s == nil {
				t.Fatal(diagnostics)
			}
			for next, ok := s.Next(from); ok && next.Before(until); next, ok = s.Next(next) {
				due[next.UTC()]++
				want = append(want, idempotency.RunID("default", id, next))
			}
		}
		slices.Sort(want)

		for _, backend := range []translate.Backend{translate.Builtin, translate.AWS, translate.GCP, translate.Kubernetes} {
			t.Run(season+"/"+string(backend), func(t *testing.T) {
				t.Parallel()
				w := newWorld(t, setup{backend: backend, adjust: func(s *servertest.Server) { s.Clock.Set(from) }})
				for id, timing := range timings {
					w.Put(id, w.spec(timing, client.Policy{}))
				}
				for id := range timings {
					w.await(id, client.RegistrationRegistered)
				}
				count := 0
				for i, instant := range slices.SortedFunc(maps.Keys(due), time.Time.Compare) {
					w.playUntil(instant, i)
					count += due[instant]
					w.hub.Wait(count)
				}
				w.playUntil(until, 0)

				var got []string
				for _, run := range w.Runs("") {
					if got = append(got, run.ID); run.Source != client.Source(backend) {
						t.Errorf("%s at %s came from %s", run.ScheduleID, run.ScheduledTime, run.Source)
					}
				}
				if diff := cmp.Diff(want, slices.Sorted(slices.Values(got))); diff != "" {
					t.Errorf("run ids (-want +got):\n%s", diff)
				}
			})
		}
	}
}

// playUntil has the backend tick up to an instant, with repeats and a delay that vary by turn. No backstop runs.
func (w *world) playUntil(instant time.Time, turn int) {
	if w.cloud == nil {
		w.Clock.Set(instant)
		if due := servertest.Must(w.Invoker.Due(w.t.Context(), 1000))(w.t); len(due.Invocations) > 0 {
			servertest.Must(w.Invoker.InvokeBatch(w.t.Context(), due.Invocations))(w.t)
		}
		return
	}
	delay := time.Duration(turn%4) * 40 * time.Second
	w.cloud.Repeat(turn % 3)
	w.cloud.Delay(delay)
	w.fire(w.cloud, instant.Add(delay))
}
