package reconcile_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/schedule"
	"github.com/cronbridge/cronbridge/translate"
)

// onEachDatabase measures a new server on AWS's fake once, whatever b.N is. Commits are synced.
func onEachDatabase(b *testing.B, measure func(*testing.B, *world)) {
	b.Helper()
	b.Run("sqlite", func(b *testing.B) { measure(b, newWorld(b, setup{backend: translate.AWS})) })
	b.Run("postgres", func(b *testing.B) {
		measure(b, newWorld(b, setup{backend: translate.AWS, database: testenv.StartPostgres(b).URL}))
	})
}

func BenchmarkSharedTimers(b *testing.B) {
	onEachDatabase(b, func(b *testing.B, w *world) {
		began := time.Now()
		w.deploy("many", 10_000, func(i int) schedule.Timing { return cron(fmt.Sprintf("%d 9 * * 1-5", i%50)) })
		took, first := time.Since(began), w.cloud.Writes()
		w.pass(client.ReconcileOptions{})
		w.Clock.Advance(25 * time.Hour) // so that every schedule is planned again too
		w.register("last", cron("0 9 * * 1-5"))
		w.pass(client.ReconcileOptions{})

		b.ReportMetric(0, "ns/op")
		b.ReportMetric(took.Seconds(), "s-to-register")
		b.ReportMetric(float64(len(w.cloud.Timers())), "timers")
		b.ReportMetric(float64(first), "first-writes")
		b.ReportMetric(float64(w.cloud.Writes()-first), "later-writes")
	})
}

// Each round ticks for the one subscriber and for the many, and waits for all their webhooks.
func BenchmarkTickAnswer(b *testing.B) {
	const subscribers, perGroup, rounds = 100_000, 10_000, 3
	onEachDatabase(b, func(b *testing.B, w *world) {
		var received atomic.Int64
		sink := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { received.Add(1) }))
		defer sink.Close()
		w.hub.URL = sink.URL
		for group := range subscribers / perGroup {
			w.deploy(fmt.Sprint("many", group), perGroup, func(int) schedule.Timing { return cron("30 * * * *") })
		}
		few, many := w.register("one", cron("0 * * * *")), w.Get("many0-00000").Registration.Timers[0].Name

		tick := func(timer string, at time.Time, webhooks int64) (answered, delivered time.Duration) {
			time.Sleep(2 * time.Second) // for the last round's outcomes to be written
			w.Clock.Set(at)
			callback, want, began := w.cloud.Callback(timer, at), received.Load()+webhooks, time.Now()
			expectAnswer(b, "a tick", w.send(callback), http.StatusAccepted, "accepted")
			answered = time.Since(began)
			testenv.Eventually(b, 10*servertest.Patience, "the webhooks arrive", func() bool { return received.Load() >= want })
			return answered, time.Since(began)
		}
		var one, all, delivered [rounds]time.Duration
		for round := range rounds {
			one[round], _ = tick(few, at(9+round, 0), 1)
			all[round], delivered[round] = tick(many, at(9+round, 30), subscribers)
		}
		median := func(times [rounds]time.Duration) float64 {
			return slices.Sorted(slices.Values(times[:]))[rounds/2].Seconds()
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(1000*median(one), "ms-for-one")
		b.ReportMetric(1000*median(all), "ms-for-100k")
		b.ReportMetric(median(all)/median(one), "ratio")
		b.ReportMetric(median(delivered), "s-to-deliver")
	})
}
