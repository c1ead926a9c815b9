package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/schedule"
)

func everySecond(target client.Target) client.Spec {
	return client.Spec{Timing: schedule.Timing{Expression: "* * * * * *"}, Target: target}
}

// soon returns a daily schedule, and its first occurrence, which is up to lead away.
func soon(target client.Target, lead time.Duration) (client.Spec, time.Time) {
	at := time.Now().Add(lead).Truncate(time.Second).UTC()
	return client.Spec{Timing: schedule.Timing{Interval: "24h", Anchor: at.Format(time.RFC3339)}, Target: target}, at
}

// saveSoon has a daily schedule saved, and returns its first occurrence, which is a few
// seconds away. If a busy machine saves it too late for that, it chooses a later one.
func saveSoon(target client.Target, save func(client.Spec) client.Schedule) time.Time {
	for lead := 3 * time.Second; ; lead *= 2 {
		if spec, at := soon(target, lead); save(spec).UpdatedAt.Before(at) {
			return at
		}
	}
}

func (s *server) putSoon(id string, target client.Target) time.Time {
	return saveSoon(target, func(spec client.Spec) client.Schedule { return s.Put(id, spec) })
}

func TestAScheduleGoesInAndSignedWebhooksComeOut(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		hub, s := servertest.NewHub(t), serve(t, database)
		spec := everySecond(hub.Target())
		spec.Timezone, spec.Payload = "Asia/Kolkata", json.RawMessage(`{"account":9007199254740993,"note":"<é>"}`)
		s.Put("billing", spec)

		verifier := servertest.Must(standardwebhooks.NewWebhook(servertest.WebhookSecret))(t)
		hooks := hub.Wait(3)
		for i, hook := range hooks {
			if err := verifier.Verify(hook.Body, hook.Header); err != nil {
				t.Errorf("webhook %d: %v", i, err)
			}
			if string(hook.Payload) != string(spec.Payload) || hook.Source != "builtin" || !strings.Contains(string(hook.Body), "+05:30") {
				t.Errorf("webhook %d is %s", i, hook.Body)
			}
			if hook.Header.Get("webhook-id") != hook.RunID || hook.Header.Get("Idempotency-Key") != hook.RunID {
				t.Errorf("webhook %d has the headers %v, want its run id in both", i, hook.Header)
			}
			if hook.Received.Before(hook.ScheduledTime) || i > 0 && !hook.ScheduledTime.After(hooks[i-1].ScheduledTime) {
				t.Errorf("webhook %d, for %v, came early or out of order", i, hook.ScheduledTime)
			}
		}
		s.WaitRun(hooks[0].RunID, "succeeded")
	})
}

func TestFiftyConcurrentInvocationsMakeOneRun(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		hub, s := servertest.NewHub(t), serve(t, database, "--clock=false")
		at := s.putSoon("daily", hub.Target())
		for _, wrong := range []time.Time{at.Add(24 * time.Hour), at.Add(-24 * time.Hour), at.Add(time.Second)} {
			if result := s.Invoke("daily", wrong); result.Outcome != client.OutcomeIgnored {
				t.Errorf("a tick for %v gave %+v, want it ignored", wrong, result)
			}
		}
		time.Sleep(time.Until(at.Add(-500 * time.Millisecond))) // the binary runs on the real clock

		var mu sync.Mutex
		var callers sync.WaitGroup
		answers := map[string]int{}
		for range 50 {
			callers.Go(func() {
				r := s.Do("POST", "/v1/invocations", fmt.Sprintf(`{"schedule_id": "daily", "scheduled_time": %q}`, at.Format(time.RFC3339)))
				mu.Lock()
				defer mu.Unlock()
				answers[fmt.Sprint(r.Status, " ", strings.TrimSpace(r.Body))]++
			})
		}
		callers.Wait()
		id := hub.Wait(1)[0].RunID
		if answers[`202 {"outcome":"accepted","run_id":"`+id+`"}`] != 1 || answers[`200 {"outcome":"duplicate","run_id":"`+id+`"}`] != 49 {
			t.Errorf("the answers are %v", answers)
		}
		s.WaitRun(id, "succeeded")
		if runs, hooks := len(s.Runs("")), len(hub.Received()); runs != 1 || hooks != 1 {
			t.Errorf("%d runs and %d webhooks, want one of each", runs, hooks)
		}
	})
}

func TestSeven429sAreWaitedOutUnderOneID(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		hub, s := servertest.NewHub(t), serve(t, database)
		var requests atomic.Int32
		hub.Answer(func(w http.ResponseWriter, _ *http.Request, _ servertest.Webhook) {
			if requests.Add(1) <= 7 {
				w.Header().Set("Retry-After", "1")
				w.WriteHeader(http.StatusTooManyRequests)
			}
		})
		s.putSoon("daily", hub.Target())

		hooks := hub.Wait(8)
		for i, hook := range hooks[1:] {
			if gap := hook.Received.Sub(hooks[i].Received); gap < time.Second || string(hook.Body) != string(hooks[0].Body) {
				t.Errorf("attempt %d came after %v with %s, want a second or more and the first body", i+2, gap, hook.Body)
			}
		}
		run := s.WaitRun(hooks[0].RunID, "succeeded")
		if failures := s.Get("daily").ConsecutiveFailures; run.Attempts != 1 || run.Postponed != 7 || failures != 0 {
			t.Errorf("%d attempts, %d postponed and %d failures, want 1, 7 and 0", run.Attempts, run.Postponed, failures)
		}
	})
}
