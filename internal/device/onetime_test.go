package device_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/schedule"
)

func TestAOneTimeRunIsRecordedBeforeItStarts(t *testing.T) {
	r := newRig(t)
	r.hand("a", once("09:01"))
	r.until("09:00:30")
	if err := r.agent.FillDisk(); err != nil {
		t.Fatal(err)
	}
	r.leap(at("09:01"))
	for range 2 {
		if err := r.agent.Step(); err == nil {
			t.Fatal("it went on without its record")
		}
	}
	r.crash()
	r.target.sent()
	r.start()
	r.step()
	r.target.sent("09:01 edge")
}

func TestItsRecordOutlivesRestartsUpdatesRollbacksAndClockChanges(t *testing.T) {
	r := newRig(t)
	r.hand("a", once("09:30"))
	round := func() { // the device's clock goes through its time again
		r.clock.Set(at("09:29:30"))
		r.sync()
		r.pass(time.Minute)
	}
	round()
	r.crash()
	r.start()
	round()

	edited := r.spec(once("09:30"))
	edited.Payload = []byte(`{"v":2}`)
	for _, spec := range []client.Spec{edited, r.spec(once("09:45")), r.spec(once("09:30")), r.spec(cron("30 9 * * *"))} {
		r.Put("a", spec)
		r.assign("a")
		round()
	}
	r.target.sent("09:30 edge")
}

func TestARunThatIsCutOffIsNotStartedAgain(t *testing.T) {
	for name, c := range map[string]struct {
		cutOff func(*rig)
		reason string
	}{
		"by a stop":    {func(r *rig) { r.stop(); r.start() }, "interrupted"},
		"by a crash":   {func(r *rig) { r.crash(); r.start() }, "interrupted"},
		"by a timeout": {func(r *rig) { r.leap(at("09:01").Add(24 * time.Hour)); r.step() }, "timeout"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.hand("a", once("09:01"))
			r.target.hang()
			r.until("09:01")
			c.cutOff(r)
			r.waitIdle()
			r.pass(2 * time.Minute)
			r.target.sent("09:01 edge")
			r.history("a", "09:01 failed "+c.reason)
		})
	}
}

func TestAOneTimeRunIsNotSentAgainAfterAnError(t *testing.T) {
	r := newRig(t)
	r.hand("a", once("09:01"))
	r.target.answer(http.StatusServiceUnavailable)
	r.until("09:20")
	r.target.sent("09:01 edge")
	r.history("a", "09:01 failed attempts_exhausted")
}

func TestItIsSentAgainAfterA429WithinIts15Minutes(t *testing.T) {
	r := newRig(t)
	r.hand("accepted", once("09:01"))
	r.hand("expired", once("09:10"))
	r.target.answer(http.StatusTooManyRequests)
	r.until("09:01:30")
	r.crash()
	r.start()
	r.target.answer(http.StatusOK)
	r.until("09:05")
	r.target.sent("09:01 edge", "09:01 edge")
	r.history("accepted", "09:01 succeeded")

	r.target.answer(http.StatusTooManyRequests)
	r.until("09:25")
	r.target.answer(http.StatusOK)
	r.until("09:30")
	if run := r.history("expired", "09:10 skipped expired")[0]; run.Postponed < 2 {
		t.Errorf("it ended as %+v", run)
	}
}

func TestItIsSentAgainAfterARefusedConnection(t *testing.T) {
	r := newRig(t)
	address := fmt.Sprintf("127.0.0.1:%d", testenv.FreePort(t))
	r.target.url = "http://" + address
	r.hand("too-early", once("09:01"))
	r.hand("in-time", once("09:10"))
	r.until("09:17")

	late := &httptest.Server{Listener: servertest.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", address))(t), Config: &http.Server{Handler: r.target}}
	late.Start()
	defer late.Close()
	r.until("09:20")
	r.target.sent("09:10 edge")
	r.history("too-early", "09:01 failed attempts_exhausted")
	r.history("in-time", "09:10 succeeded")
}

func TestItRunsUpTo15MinutesLateIfItWasArmed(t *testing.T) {
	r := newRig(t)
	r.hand("missed", once("09:09"))
	r.hand("late", once("09:10"))
	r.stop()
	r.leap(at("09:25"))
	r.start()
	r.step()
	r.history("late", "09:10 succeeded")
	r.history("missed", "09:09 skipped missed")
	r.clock.Set(at("09:08"))
	r.pass(3 * time.Minute)
	r.target.sent("09:10 edge")
}

func TestItWaitsForASlotWithinTheSame15Minutes(t *testing.T) {
	r := newRig(t)
	r.hand("missed", once("09:01"))
	r.hand("late", once("09:02"))
	release := r.fillSlots()
	r.until("09:16:30")
	release()
	r.step()
	r.history("missed", "09:01 skipped missed")
	r.history("late", "09:02 succeeded")
}

func TestATimeThatHadPassedDoesNotRun(t *testing.T) {
	r := newRig(t)
	r.hand("updated", once("12:00"))
	r.hand("resumed", once("09:05"))
	servertest.Must(r.Client.Pause(t.Context(), "resumed"))(t)
	r.assign("resumed")
	r.sync()
	r.Put("updated", r.spec(once("09:05")))
	r.until("09:06")
	servertest.Must(r.Client.Resume(t.Context(), "resumed"))(t)
	for _, id := range []string{"updated", "resumed"} {
		// An update is never blocked by its time, and needs no confirming.
		servertest.Must(r.Client.Assign(t.Context(), id, client.AssignRequest{Device: "edge"}))(t)
		r.sync()
		r.history(id, "09:05 skipped time_had_passed")
	}
	r.target.sent()
}

func TestAssigningOneInThePastIsRefused(t *testing.T) {
	r := newRig(t)
	r.Put("a", r.spec(once("09:00")))
	r.leap(at("09:00"))
	_, err := r.Client.Assign(t.Context(), "a", client.AssignRequest{Device: "edge", Confirm: true})
	if problem := refused(t, err, http.StatusUnprocessableEntity, "has passed"); problem[0].Code != schedule.CodeTimeInPast {
		t.Errorf("got %+v", problem)
	}
}

func TestOneUnderFiveMinutesAwayNeedsConfirming(t *testing.T) {
	r := newRig(t)
	r.leap(at("09:00"))
	r.Put("near", r.spec(once("09:04")))
	r.Put("far", r.spec(once("09:05")))
	plain := client.AssignRequest{Device: "edge"}
	servertest.Must(r.Client.Assign(t.Context(), "far", plain))(t)
	if _, err := r.Client.Assign(t.Context(), "near", plain); !client.HasCode(err, client.CodeNeedsConfirmation) || r.Get("near").Device != nil {
		t.Fatalf("got %v", err)
	}
	r.assign("near")
	servertest.Must(r.Client.Assign(t.Context(), "near", plain))(t) // an update
}

func TestTheServerKeepsOneThatIsImminent(t *testing.T) {
	r := newRig(t)
	r.Put("a", r.spec(once("09:00")))
	r.assign("a")
	r.until("08:59:59")
	r.sync()
	r.tick("a", "09:00")
	r.sync()
	r.pass(time.Minute)
	r.target.sent("09:00 server")
}

func TestOneThatTheServerRanAtANewTimeIsNotRunAtTheOfferedTimeToo(t *testing.T) {
	r := newRig(t)
	r.Put("a", r.spec(once("09:03")))
	r.assign("a")
	r.Put("a", r.spec(once("09:01")))
	r.tick("a", "09:01")
	r.sync()
	r.until("09:04")
	r.target.sent("09:01 server")

	r.assign("a")
	r.sync()
	if a := r.Get("a").Device; a.State != client.AssignmentOnDevice {
		t.Errorf("after an update it is %+v", a)
	}
}

func TestItStaysAssignedAndANewTimeRunsOnlyAfterAnUpdate(t *testing.T) {
	r := newRig(t)
	r.hand("a", once("09:01"))
	r.until("09:01")
	r.sync()
	if s := r.Get("a"); s.State != client.StateCompleted || s.Device == nil || s.Device.UpdateWaiting {
		t.Fatalf("it is %+v", s)
	}
	r.Put("a", r.spec(once("09:03")))
	r.sync()
	r.tick("a", "09:03") // neither side runs it
	r.Put("a", r.spec(once("09:05")))
	r.assign("a")
	r.sync()
	r.tick("a", "09:05")
	r.target.sent("09:01 edge", "09:05 edge")
}

func TestAClockThatIsAheadRunsItEarlyAndThenNeverAgain(t *testing.T) {
	r := newRig(t)
	r.hand("a", once("09:30"))
	r.hand("leapt-over", once("09:05"))
	r.clock.Set(at("09:30"))
	r.step()
	r.target.sent("09:30 edge")

	r.clock.Set(r.Clock.Now()) // setting it right brings nothing back
	r.until("09:10")
	r.unassign("a", false)
	r.history("leapt-over", "09:05 skipped missed")
	r.tick("a", "09:30")
	r.target.sent("09:30 edge")
}

func TestOneThatIsGivenBackInTimeRunsOnTheServer(t *testing.T) {
	r := newRig(t)
	r.hand("a", once("09:05"))
	r.unassign("a", false)
	r.sync()
	r.tick("a", "09:05")
	r.target.sent("09:05 server")
}
