package reconcile_test

import (
	"testing"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/fakes"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/schedule"
	"github.com/cronbridge/cronbridge/translate"
)

func TestFromPutToWebhook(t *testing.T) {
	t.Parallel()
	fakes.Each(t, func(t *testing.T, backend translate.Backend) {
		t.Parallel()
		testenv.EachDatabase(t, func(t *testing.T, database string) {
			w := newWorld(t, setup{database: database, backend: backend, adjust: func(s *servertest.Server) {
				s.Config.Clock, s.Config.Backstop = true, 0
			}})
			saved := w.Put("recurring", w.spec(cron("0,2 9 * * *"), client.Policy{}))
			if r := saved.Registration; r.State != client.RegistrationPending || r.Backend != backend {
				t.Errorf("a save answers %+v", r)
			}
			recurring := w.register("recurring", cron("0,2 9 * * *"))
			gated := w.register("gated", schedule.Timing{Expression: "* * * * *", StartAt: "2027-01-04T09:01:00Z", EndAt: "2027-01-05T00:00:00Z"})
			w.register("once", schedule.Timing{RunAt: "2027-01-04T09:01:00Z"})
			w.cloud.Repeat(1)
			w.fire(w.cloud, at(9, 0))
			w.expectRuns("recurring", "09:00 "+string(backend))
			w.fire(w.cloud, at(9, 1))
			w.expectRuns("once", "09:01 "+string(backend))
			w.expectRuns("gated", "09:01 "+string(backend))
			w.fire(w.cloud, at(9, 2))
			w.expectRuns("recurring", "09:00 "+string(backend), "09:02 "+string(backend))
			w.expectRuns("gated", "09:01 "+string(backend), "09:02 "+string(backend))

			if hooks := w.hub.Wait(5); len(hooks) != 5 {
				t.Errorf("the hub has %d webhooks, want 5", len(hooks))
			}
			w.awaitTimers(w.cloud, recurring, gated)
			r := w.Get("recurring").Registration
			if !r.ProviderFiredAt.Equal(at(9, 2)) || !r.BackstopFiredAt.IsZero() || r.Timers[0].Resource == "" {
				t.Errorf("the registration is %+v", r)
			}
		})
	})
}
