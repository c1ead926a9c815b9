package runs_test

import (
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/testenv"
)

func TestAHeadStartOnAClockThatStopsLeavesNothing(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		r := newRig(t, database)
		r.put("a", undelivered("* * * * *", client.Policy{}))
		r.clock.Set(clockAt("09:00").Add(-time.Millisecond))
		if got := r.invoke("a", clockAt("09:00")); got.Outcome != client.OutcomeDeferred || len(r.runs("a")) != 0 {
			t.Fatalf("got %+v and the runs %+v, want it deferred and no run", got, r.runs("a"))
		}
		r.clock.Set(clockAt("09:00"))
		if got := r.invoke("a", clockAt("09:00")); got.Outcome != client.OutcomeAccepted {
			t.Errorf("at its time, got %+v, want it accepted", got)
		}
	})
}

func TestOnlyAnIdleScheduleGetsAHeadStart(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		r := newRig(t, database)
		r.put("busy", undelivered("* * * * *", client.Policy{}))
		r.clock.Set(clockAt("09:00"))
		r.invoke("busy", clockAt("09:00"))
		r.put("idle", undelivered("* * * * *", client.Policy{}))

		at := clockAt("09:01")
		r.clock.Set(at.Add(-15 * time.Millisecond))
		r.clock.AdvanceAtEachReading(20 * time.Millisecond)
		_, _, err := r.service.Invoke(t.Context(), []client.Invocation{
			{ScheduleID: "busy", ScheduledTime: at, Source: client.SourceBuiltin},
			{ScheduleID: "idle", ScheduledTime: at, Source: client.SourceBuiltin},
		})
		r.check(err)
		if got := r.runs("idle")[0]; got.State != client.RunPending || !got.FiredAt.Equal(at) {
			t.Errorf("the idle schedule has %+v, want a run that fired on the instant", got)
		}
		if got := r.runs("busy")[0]; got.Reason != client.ReasonOverlap || !got.FinishedAt.After(at) {
			t.Errorf("the busy schedule has %+v, want it skipped only after the instant", got)
		}
	})
}
