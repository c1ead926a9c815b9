package api_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/idempotency"
	"github.com/cronbridge/cronbridge/internal/servertest"
)

const invocations = "/v1/invocations"

func TestAWrongTickDoesNotUseUpTheRealOne(t *testing.T) {
	eachServer(t, func(t *testing.T, s *servertest.Server, hub *servertest.Hub) {
		s.Put("hourly", cron("0 * * * *", hub))
		s.Put("paused", cron("0 * * * *", hub))
		servertest.Must(s.Client.Pause(t.Context(), "paused"))(t)
		ten := nine().Add(time.Hour)

		early := s.Do("POST", invocations, tickFor("hourly", nine()))
		if expect(t, early, 429, "too_early"); early.Header.Get("Retry-After") != "30" {
			t.Errorf("Retry-After is %q, want 30", early.Header.Get("Retry-After"))
		}
		s.Clock.Set(nine())
		for reason, body := range map[string]string{
			"unknown_schedule": tickFor("other", nine()),
			"paused":           tickFor("paused", nine()),
			"before_active":    tickFor("hourly", nine().Add(-time.Hour)),
			"too_early":        tickFor("hourly", ten),
			"no_occurrence":    tickFor("hourly", nine().Add(-time.Second)),
		} {
			expect(t, s.Do("POST", invocations, body), 200, `{"outcome":"ignored","reason":"`+reason+`"}`)
		}
		expect(t, s.Do("POST", invocations, tickFor("hourly", nine().Add(time.Microsecond))), 200, "no_occurrence")
		if runs := s.Runs(""); len(runs) > 0 {
			t.Fatalf("%+v was recorded", runs)
		}

		id := idempotency.RunID("default", "hourly", nine())
		expect(t, s.Do("POST", invocations, tickFor("hourly", nine())), 202, `{"outcome":"accepted","run_id":"`+id+`"}`)
		expect(t, s.Do("POST", invocations, tickFor("hourly", nine().In(time.FixedZone("", 3600)))), 200, `{"outcome":"duplicate","run_id":"`+id+`"}`)
		s.WaitRun(id, "succeeded")
		s.Clock.Set(ten)
		expect(t, s.Do("POST", invocations, tickFor("hourly", ten)), 202)
	})
}

func TestATickThatIsJustEarlyIsHeld(t *testing.T) {
	eachServer(t, func(t *testing.T, s *servertest.Server, hub *servertest.Hub) {
		s.Put("a", cron("0 9 * * *", hub))
		var sent atomic.Pointer[time.Time] // from when the clock runs, as the server's wait does
		s.Stop()
		s.Options.Now = func() time.Time {
			if since := sent.Load(); since != nil {
				return nine().Add(time.Since(*since) - 2*time.Second)
			}
			return s.Clock.Now()
		}
		s.Start()
		sent.Store(new(time.Now()))
		expect(t, s.Do("POST", invocations, tickFor("a", nine())), 202)
	})
}

func TestTheWebhooksBody(t *testing.T) {
	eachServer(t, func(t *testing.T, s *servertest.Server, hub *servertest.Hub) {
		weekdays := cron("0 10 * * 1-5", hub)
		weekdays.Timezone = "Europe/Berlin"
		s.Put("digest", weekdays)
		s.Clock.Set(nine())
		s.WaitRun(s.Invoke("digest", nine()).RunID, "succeeded")
		s.Clock.Advance(24*time.Hour + 4*time.Millisecond)
		id := s.Invoke("digest", nine().Add(24*time.Hour)).RunID

		want := `{"run_id":"` + id + `","schedule_id":"digest","revision":1,"source":"external","dry_run":false,` +
			`"scheduled_time":"2027-01-05T10:00:00+01:00","fired_at":"2027-01-05T10:00:00.004+01:00","late_by_ms":4,` +
			`"previous_scheduled_time":"2027-01-04T10:00:00+01:00","next_scheduled_time":"2027-01-06T10:00:00+01:00",` +
			`"last_succeeded_time":"2027-01-04T10:00:00+01:00","timezone":"Europe/Berlin","expression":"0 10 * * 1-5","payload":{}}`
		hooks := hub.Wait(2)
		if diff := cmp.Diff(want, string(hooks[1].Body)); diff != "" || !strings.Contains(string(hooks[0].Body), `"last_succeeded_time":null`) {
			t.Errorf("the first is %s, and the second differs:\n%s", hooks[0].Body, diff)
		}
	})
}

func TestABatchIsAnsweredInOrder(t *testing.T) {
	eachServer(t, func(t *testing.T, s *servertest.Server, hub *servertest.Hub) {
		s.Put("a", cron("* * * * *", hub))
		s.Clock.Set(nine())
		id := idempotency.RunID("default", "a", nine())
		got := servertest.Must(s.Invoker.InvokeBatch(t.Context(), []client.Invocation{
			{ScheduleID: "b", ScheduledTime: nine()}, {ScheduleID: "a", ScheduledTime: nine()},
			{ScheduleID: "a", ScheduledTime: nine()}, {ScheduleID: "a", ScheduledTime: nine().Add(time.Minute)},
		}))(t)
		want := []client.Result{
			{Outcome: client.OutcomeIgnored, Reason: client.ReasonUnknownSchedule}, {Outcome: client.OutcomeAccepted, RunID: id},
			{Outcome: client.OutcomeDuplicate, RunID: id}, {Outcome: client.OutcomeDeferred, Reason: client.ReasonTooEarly},
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		expect(t, s.Do("POST", invocations, `{"invocations": []}`), 200, `{"results":[]}`)
	})
}

func TestIdempotencyKeys(t *testing.T) {
	eachServer(t, func(t *testing.T, s *servertest.Server, hub *servertest.Hub) {
		send := func(path, body, key string, status int, replayed string) string {
			t.Helper()
			r := s.Do("POST", path, body, "Idempotency-Key", key)
			if expect(t, r, status); r.Header.Get("Idempotent-Replayed") != replayed {
				t.Errorf("Idempotent-Replayed is %q, want %q", r.Header.Get("Idempotent-Replayed"), replayed)
			}
			return r.Body
		}
		tick := tickFor("a", nine())
		send(invocations, tick, "k", 200, "") // ignored, and so not kept
		s.Put("a", cron("0 9 * * *", hub))
		send(invocations, tick, "k", 429, "")
		s.Clock.Set(nine())
		if first, second := send(invocations, tick, "k", 202, ""), send(invocations, tick, `"k"`, 202, "true"); first != second {
			t.Errorf("%s was replayed as %s", first, second)
		}
		send(invocations, tickFor("b", nine()), "k", 422, "")

		const runNow = "/v1/schedules/a/runs"
		first := send(runNow, "", "manual", 202, "")
		s.Stop()
		s.Start()
		s.Clock.Advance(24*time.Hour - time.Second)
		if second := send(runNow, "", "manual", 202, "true"); first != second {
			t.Errorf("%s was replayed as %s", first, second)
		}
		s.Clock.Advance(time.Second)
		send(runNow, "", "manual", 202, "")
		if runs := len(s.Runs("a")); runs != 3 {
			t.Errorf("%d runs, want the tick's and two manual ones", runs)
		}
	})
}

func TestOverTheRateOnlyDuplicatesAreAnswered(t *testing.T) {
	eachServer(t, func(t *testing.T, s *servertest.Server, hub *servertest.Hub) {
		s.Put("a", cron("0 9 * * *", hub))
		s.Put("b", cron("0 9 * * *", hub))
		s.Clock.Set(nine())
		expect(t, s.Do("POST", invocations, tickFor("a", nine())), 202)
		refused := s.Do("POST", invocations, tickFor("b", nine()))
		if expect(t, refused, 429, "--invoke-rate"); refused.Header.Get("Retry-After") == "" || len(s.Runs("b")) > 0 {
			t.Errorf("Retry-After is %q, and %d runs were recorded", refused.Header.Get("Retry-After"), len(s.Runs("b")))
		}
		expect(t, s.Do("POST", invocations, tickFor("a", nine())), 200, "duplicate")
	}, func(s *servertest.Server) { s.Config.InvokeRate = 0.001 })
}

func TestOverTheBacklogOnlyDuplicatesAreAnswered(t *testing.T) {
	eachServer(t, func(t *testing.T, s *servertest.Server, hub *servertest.Hub) {
		release := make(chan struct{})
		hub.Answer(func(w http.ResponseWriter, _ *http.Request, _ servertest.Webhook) {
			<-release
			w.WriteHeader(http.StatusTooManyRequests)
		})
		for _, id := range []string{"a", "b", "c"} {
			s.Put(id, cron("0 9 * * *", hub))
		}
		s.Clock.Set(nine())
		held := []string{s.Invoke("a", nine()).RunID, s.Invoke("b", nine()).RunID}
		refused := s.Do("POST", invocations, tickFor("c", nine()))
		if expect(t, refused, 429, "--max-backlog"); refused.Header.Get("Retry-After") != "1" || len(s.Runs("c")) > 0 {
			t.Errorf("Retry-After is %q, and %d runs were recorded", refused.Header.Get("Retry-After"), len(s.Runs("c")))
		}
		expect(t, s.Do("POST", invocations, tickFor("a", nine())), 200, "duplicate")

		close(release) // runs that a 429 holds do not count
		for _, id := range held {
			s.WaitRun(id, "rate_limit")
		}
		expect(t, s.Do("POST", invocations, tickFor("c", nine())), 202)
	}, func(s *servertest.Server) { s.Config.MaxBacklog = 1 })
}

func TestDueSaysWhatToTickAndHowLongToSleep(t *testing.T) {
	eachServer(t, func(t *testing.T, s *servertest.Server, hub *servertest.Hub) {
		s.Put("a", cron("0 9 * * *", hub))
		expect(t, s.Do("GET", "/v1/due", ""), 200, `{"invocations":[],"next_in_ms":29960}`)
		s.Clock.Set(nine().Add(-40 * time.Millisecond)) // the gate's head start
		due := servertest.Must(s.Invoker.Due(t.Context(), 10))(t)
		s.Clock.Set(nine())
		servertest.Must(s.Invoker.InvokeBatch(t.Context(), due.Invocations))(t)
		if source := hub.Wait(1)[0].Source; source != "builtin" {
			t.Errorf("the source is %s", source)
		}
		expect(t, s.Do("GET", "/v1/due", ""), 200, `{"invocations":[],"next_in_ms":60000}`)
	})
}

func TestOccurrencesInOneBatchGoInOrderAndNeverSkipEachOther(t *testing.T) {
	eachServer(t, func(t *testing.T, s *servertest.Server, hub *servertest.Hub) {
		s.Clock.Set(nine().Add(-time.Second))
		s.Put("a", cron("* * * * * *", hub))
		second := nine().Add(time.Second)
		s.Clock.Set(second)
		expect(t, s.Do("POST", invocations, `{"invocations": [`+tickFor("a", nine())+","+tickFor("a", second)+`]}`), 200)
		if hooks := hub.Wait(2); !hooks[0].ScheduledTime.Equal(nine()) || !hooks[1].ScheduledTime.Equal(second) {
			t.Errorf("the hub got %s and then %s", hooks[0].Body, hooks[1].Body)
		}
	})
}
