package reconcile_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/fakes"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/schedule"
	"github.com/cronbridge/cronbridge/translate"
)

// tick sends a timer's tick in the API's own form.
func (w *world) tick(timer string, at time.Time, header ...string) servertest.Response {
	return w.Do("POST", "/v1/invocations", fmt.Sprintf(`{"timer": %q, "scheduled_time": %q}`, timer, at.Format(time.RFC3339)), header...)
}

// send sends a provider's callback, with some headers replaced.
func (w *world) send(callback providers.Callback, header ...string) servertest.Response {
	var pairs []string
	for name := range callback.Header {
		pairs = append(pairs, name, callback.Header.Get(name))
	}
	return w.Do("POST", "/v1/invocations", string(callback.Body), append(pairs, header...)...)
}

func expectAnswer(t testing.TB, what string, got servertest.Response, status int, text string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Body, text) {
		t.Errorf("%s: got %d %s, want %d with %s", what, got.Status, got.Body, status, text)
	}
}

func TestAnswersToATimersTick(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		w := newWorld(t, setup{database: database, backend: translate.AWS})
		timer := w.register("a", cron("* * * * *"))
		const key = "Idempotency-Key"

		expectAnswer(t, "unknown", w.tick("cb-none", at(8, 59)), http.StatusOK, "unknown_timer")
		expectAnswer(t, "far ahead", w.tick(timer, at(9, 1)), http.StatusOK, "too_early")
		early := w.tick(timer, at(9, 0), key, "k")
		if expectAnswer(t, "early", early, http.StatusTooManyRequests, "too_early"); early.Header.Get("Retry-After") != "30" {
			t.Errorf("Retry-After is %q", early.Header.Get("Retry-After"))
		}
		w.Clock.Set(at(9, 0))
		expectAnswer(t, "on time", w.tick(timer, at(9, 0), key, "k"), http.StatusAccepted, `{"outcome":"accepted"}`)
		expectAnswer(t, "replayed", w.tick(timer, at(9, 0), key, "k"), http.StatusAccepted, "accepted")
		expectAnswer(t, "later in the minute", w.tick(timer, at(9, 0).Add(41*time.Second)), http.StatusOK, "duplicate")
		w.expectRuns("a", "09:00 external")

		w.Clock.Set(at(9, 1))
		batch := []client.Invocation{{Timer: timer, ScheduledTime: at(9, 1)}, {ScheduleID: "none", ScheduledTime: at(9, 1)}, {Timer: timer, ScheduledTime: at(9, 1)}}
		if got := fmt.Sprint(servertest.Must(w.Invoker.InvokeBatch(t.Context(), batch))(t)); got != "[{accepted  } {ignored  unknown_schedule} {duplicate  }]" {
			t.Errorf("a batch gives %s", got)
		}
		w.expectRuns("a", "09:00 external", "09:01 external")

		w.Clock.Set(at(9, 1).Add(26 * time.Hour))
		w.eventually("the tick is pruned", func() bool { return w.tick(timer, at(9, 0)).Status == http.StatusAccepted })
		w.expectRuns("a", "09:00 external", "09:01 external")
	})
}

func TestOnlyARepeatedTickPassesTheRateLimit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{backend: translate.AWS, adjust: func(s *servertest.Server) { s.Config.InvokeRate = 0.001 }})
	timer := w.register("a", cron("* * * * *"))
	w.Clock.Set(at(9, 1))
	expectAnswer(t, "the first", w.send(w.cloud.Callback(timer, at(9, 0))), http.StatusAccepted, "accepted")
	expectAnswer(t, "the next", w.send(w.cloud.Callback(timer, at(9, 1))), http.StatusTooManyRequests, "rate_limited")
	expectAnswer(t, "a repeat", w.send(w.cloud.Callback(timer, at(9, 0))), http.StatusOK, "duplicate")
	w.expectRuns("a", "09:00 aws")
}

func TestACallbackWithTheWrongCredentialsRecordsNothing(t *testing.T) {
	t.Parallel()
	fakes.Each(t, func(t *testing.T, backend translate.Backend) {
		t.Parallel()
		w := newWorld(t, setup{backend: backend})
		timer := w.register("a", cron("0 9 * * *"))
		w.Clock.Set(at(9, 0))
		callback := w.cloud.Callback(timer, at(9, 0))
		for _, authorization := range []string{"", "Bearer wrong", "Bearer " + servertest.APIToken} {
			expectAnswer(t, authorization, w.send(callback, "Authorization", authorization), http.StatusUnauthorized, "unauthorized")
			expectAnswer(t, authorization, w.tick(timer, at(9, 0), "Authorization", authorization), http.StatusUnauthorized, "unauthorized")
		}
		if backend == translate.AWS {
			foreign := callback
			foreign.Body = []byte(strings.ReplaceAll(string(callback.Body), "123456789012", "210987654321"))
			expectAnswer(t, "another account", w.send(foreign), http.StatusUnauthorized, "another AWS account")
		}
		expectAnswer(t, "the real one", w.send(callback), http.StatusAccepted, "accepted")
		w.expectRuns("a", "09:00 "+string(backend))
	})
}

func TestAForcedRunDoesNotUseUpTheRealTick(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{backend: translate.GCP})
	timer := w.register("a", cron("30 9 * * *"))
	forced := w.send(w.cloud.Callback(timer, w.Clock.Now()), "X-CloudScheduler-ScheduleTime", at(9, 30).Format(time.RFC3339))
	expectAnswer(t, "forced", forced, http.StatusOK, `{"outcome":"ignored","reason":"forced"}`)
	w.fire(w.cloud, at(9, 30))
	w.expectRuns("a", "09:30 gcp")
}

func TestATickReachesEverySubscriberAcrossARestart(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		const subscribers = 1200
		w := newWorld(t, setup{database: database, backend: translate.Kubernetes})
		w.deploy("many", subscribers, func(int) schedule.Timing { return schedule.Timing{RunAt: "2027-01-04T09:00:00Z"} })
		w.fire(w.cloud, at(9, 0))
		w.Stop()
		w.Start()
		ids := map[string]bool{}
		for _, hook := range w.hub.Wait(subscribers) {
			ids[hook.RunID] = true
		}
		if len(ids) != subscribers {
			t.Errorf("%d subscribers got %d runs", subscribers, len(ids))
		}
		w.awaitTimers(w.cloud)
	})
}
