package device_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/schedule"
)

// handUnheard has the server stop running a schedule, and loses the plan that tells the device so.
func (r *rig) handUnheard(id string, timing schedule.Timing) {
	r.t.Helper()
	r.Put(id, r.spec(timing))
	r.assign(id)
	r.syncOnce()
	r.net.losePlans = true
	r.syncOnce()
	r.net.losePlans = false
}

func TestAnUpdateThatComesWithTheHandOverHidesNoOccurrence(t *testing.T) {
	for name, c := range map[string]struct {
		timing schedule.Timing
		edit   func(*rig)
		want   []string
	}{
		"a new timing": {
			cron(minutely), func(r *rig) { r.Put("a", r.spec(cron("4 9 * * *"))) },
			[]string{"09:01 skipped missed", "09:02 succeeded", "09:04 succeeded"},
		},
		"a pause": {
			cron(minutely), func(r *rig) { servertest.Must(r.Client.Pause(r.t.Context(), "a"))(r.t) },
			[]string{"09:01 skipped missed", "09:02 cancelled paused"},
		},
		"a new time": {
			once("09:01"), func(r *rig) { r.Put("a", r.spec(once("09:04"))) },
			[]string{"09:01 skipped time_had_passed", "09:04 succeeded"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.handUnheard("a", c.timing)
			r.until("09:02:30")
			c.edit(r)
			r.assign("a")
			r.sync()
			r.until("09:04")
			r.history("a", c.want...)
		})
	}
}

// lockOut has the device turned away, and returns once it has a token that works and has yet to call with it.
func (r *rig) lockOut() {
	r.t.Helper()
	token := r.access(client.DeviceAccess{NewToken: true}).Token
	if _, err := r.agent.Sync(r.t.Context()); !client.HasCode(err, client.CodeUnauthorized) {
		r.t.Fatalf("the old token got %v", err)
	}
	r.cfg.Server.Token = token
}

func TestAnUpdateThatComesWithRenewedAccessHidesNoOccurrence(t *testing.T) {
	r := newRig(t)
	r.hand("a", cron("0,1 9 * * *"))
	r.lockOut()
	r.until("09:03")
	r.Put("a", r.spec(cron("4 9 * * *")))
	r.assign("a")
	r.sync()
	r.until("09:04")
	if missed := r.history("a", "09:01 skipped missed", "09:04 succeeded")[0].Missed; missed.Count != 2 {
		t.Errorf("it missed %+v", missed)
	}
}

func TestAReturnThatComesWithRenewedAccessLeavesTheServerWhatDidNotRun(t *testing.T) {
	r := newRig(t)
	r.hand("once", once("09:01"))
	r.hand("daily", cron("2 9 * * *"))
	r.lockOut()
	r.until("09:03")
	r.unassign("once", false)
	r.unassign("daily", false)
	r.sync()
	for id, clock := range map[string]string{"once": "09:01", "daily": "09:02"} {
		result := r.Invoke(id, at(clock))
		if result.RunID == "" {
			t.Fatalf("a tick for %s got %+v", id, result)
		}
		r.WaitRun(result.RunID, "succeeded")
		r.history(id, clock+" succeeded")
	}
}

func TestARunThatWaitsKeepsItsRevision(t *testing.T) {
	r := newRig(t)
	spec := r.spec(cron("0 9 * * *"))
	spec.Spread, spec.Payload = "10m", json.RawMessage(`{"v":1}`)
	r.Put("a", spec)
	r.assign("a")
	r.sync()
	r.until("09:00")
	for _, expression := range []string{"0 12 * * *", "0 13 * * *"} {
		r.Put("a", r.spec(cron(expression)))
		r.assign("a")
		r.sync()
	}
	r.target.sent()
	r.until("09:10")
	run, d := r.history("a", "09:00 succeeded")[0], r.target.deliveries()[0]
	if run.Revision != 1 || d.Revision != 1 || string(d.Payload) != `{"v":1}` || d.Expression != "0 9 * * *" || !d.NextScheduledTime.Equal(at("09:00").AddDate(0, 0, 1)) {
		t.Errorf("revision %d was recorded, and the webhook is %+v", run.Revision, d.Firing)
	}
}

func TestAOneTimeRunHasTheSameBodyAfterAnUpdateAndARestart(t *testing.T) {
	r := newRig(t)
	r.hand("a", once("09:01"))
	r.target.answer(http.StatusTooManyRequests)
	r.until("09:01")
	edited := r.spec(once("09:01"))
	edited.Payload = json.RawMessage(`{"v":2}`)
	r.Put("a", edited)
	r.assign("a")
	r.sync()
	r.crash()
	r.start()
	r.target.answer(http.StatusOK)
	r.until("09:05")
	r.history("a", "09:01 succeeded")
	sent := r.target.deliveries()
	if diff := cmp.Diff(sent[0].Firing, sent[1].Firing); diff != "" {
		t.Errorf("the second attempt differs:\n%s", diff)
	}
}

func TestARunThatWaitsWhenTheClockIsSetBackHoldsUpNoOther(t *testing.T) {
	r := newRig(t)
	r.hand("a", cron(minutely))
	r.clock.Advance(24*time.Hour + 30*time.Minute)
	r.step()
	r.target.answer(http.StatusBadGateway)
	r.until("09:00")
	r.target.answer(http.StatusOK)
	r.clock.Set(r.Clock.Now())
	r.step()
	r.until("09:01")
	r.target.sent("09:30 edge", "09:30 edge", "09:01 edge")
}
