package device_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/handover"
	"github.com/cronbridge/cronbridge/internal/servertest"
)

// call sends a call's text with a device's token.
func (r *rig) call(m *machine, body []byte) servertest.Response {
	return r.Do(http.MethodPost, handover.Path, string(body), "Authorization", "Bearer "+m.cfg.Server.Token)
}

func (r *rig) stopsAt() time.Time {
	return servertest.Must(r.Client.Device(r.t.Context(), "edge"))(r.t).StopsAt
}

func TestWhenAccessEndsTheDeviceStopsAndTheServerStarts65MinutesLater(t *testing.T) {
	r := newRig(t)
	r.access(client.DeviceAccess{AccessUntil: stamp("09:02")})
	r.hand("a", cron(minutely))
	r.until("09:03") // with no call
	r.crash()
	r.start()
	r.waitBack("a")
	if next := r.Get("a").Next[0]; !next.Equal(at("10:07")) {
		t.Errorf("it runs next at %s", next)
	}
	r.tick("a", "10:06")
	r.tick("a", "10:07")
	r.target.sent("09:00 edge", "09:01 edge", "10:07 server")
	r.history("a", "09:00 succeeded", "09:01 succeeded", "10:07 succeeded")
}

func TestAClockUnder65MinutesSlowHasStoppedWhenTheServerStarts(t *testing.T) {
	r := newRig(t)
	r.access(client.DeviceAccess{AccessUntil: stamp("09:02")})
	r.hand("a", cron(minutely))
	r.clock.Advance(-64 * time.Minute)
	r.until("09:02")
	r.waitBack("a")
	r.tick("a", "10:07")
	r.until("10:10")
	r.target.sent("09:00 edge", "09:01 edge", "10:07 server")
}

func TestAOneTimeScheduleIsNeverTakenBack(t *testing.T) {
	r := newRig(t)
	r.hand("once", once("12:00"))
	r.hand("witness", cron(minutely))
	r.access(client.DeviceAccess{AccessUntil: stamp("09:00")})
	r.sync()
	r.leap(at("11:59:30"))
	r.waitBack("witness")
	if got := r.tick("once", "12:00"); got.Reason != client.ReasonOnDevice {
		t.Errorf("a tick got %+v", got)
	}
	r.target.sent()

	r.unassign("once", false) // a device whose access has ended can still give it up
	r.sync()
	r.tick("once", "12:00")
	r.target.sent("12:00 server")
}

func TestTheEndIsTheLatestThatTheDeviceMayHaveReceived(t *testing.T) {
	r := newRig(t)
	expect := func(why, clock string) {
		t.Helper()
		if got := r.stopsAt(); !got.Equal(at(clock)) {
			t.Errorf("%s, it stops at %s, want %s", why, got, clock)
		}
	}
	r.access(client.DeviceAccess{AccessUntil: stamp("12:00")})
	r.hand("a", cron(minutely))
	stale := r.net.calls[len(r.net.calls)-1]

	r.access(client.DeviceAccess{AccessUntil: stamp("14:00")})
	expect("with a later end that was never sent", "12:00")
	r.net.losePlans = true
	r.sync()
	expect("with a later end that may have arrived", "14:00")
	if !r.access(client.DeviceAccess{AccessUntil: stamp("12:00")}).AccessWaiting {
		t.Error("an earlier end does not wait for the device")
	}
	r.sync()
	r.call(r.machine, stale) // which confirms 12:00, but from before 14:00 was sent
	expect("with an earlier end that is not confirmed", "14:00")
	r.net.losePlans = false
	r.sync()
	expect("once it is confirmed", "12:00")
}

func TestAnEarlierEndCountsFromWhatTheDeviceHasRun(t *testing.T) {
	r := newRig(t)
	r.hand("a", cron(minutely))
	r.clock.Set(at("11:59:30"))
	r.step()
	r.until("09:00")
	r.access(client.DeviceAccess{AccessUntil: stamp("09:00")})
	r.sync()
	if got := r.stopsAt(); !got.Equal(at("12:00")) {
		t.Errorf("it stops at %s", got)
	}
}

func TestAnEarlierEndCanBeForced(t *testing.T) {
	r := newRig(t)
	r.hand("a", cron(minutely))
	forced := r.access(client.DeviceAccess{AccessUntil: stamp("09:00"), Force: true})
	says(t, forced.MayRunTwice, "from 2027-01-04T10:05:00Z", "until it next reaches the server")
	r.leap(at("09:00"))
	r.waitBack("a")
	_, err := r.Client.Assign(t.Context(), "a", client.AssignRequest{Device: "edge"})
	refused(t, err, http.StatusConflict, "later access_until")
}

func TestARevokedDeviceIsToldSoAndStaysStopped(t *testing.T) {
	r := newRig(t)
	r.hand("a", cron(minutely))
	_, err := r.Client.RevokeDevice(t.Context(), "edge", false)
	refused(t, err, http.StatusConflict, "unassign them")
	r.until("09:00:30")
	says(t, servertest.Must(r.Client.RevokeDevice(t.Context(), "edge", true))(t).MayRunTwice, "after 2027-01-04T09:00:30Z")

	if err := r.agent.Run(t.Context()); err == nil {
		t.Fatal("the agent went on")
	} else {
		says(t, err.Error(), "revoked", "CRONBRIDGE_DEVICE_TOKEN")
	}
	r.crash()
	r.start() // with no network
	r.tick("a", "09:01")
	r.target.sent("09:00 edge", "09:01 server")
}

func TestANewTokenReplacesTheOld(t *testing.T) {
	r := newRig(t)
	r.hand("a", cron(minutely))
	if again := r.access(client.DeviceAccess{}); again.Token != "" {
		t.Errorf("the token came a second time")
	}
	token := r.access(client.DeviceAccess{NewToken: true}).Token
	if _, err := r.agent.Sync(t.Context()); !client.HasCode(err, client.CodeUnauthorized) {
		t.Fatalf("the old token got %v", err)
	}
	r.cfg.Server.Token = token
	r.sync()
	r.until("09:00")
	r.target.sent("09:00 edge")
}

func TestATokenReachesNothingButItsOwnSchedules(t *testing.T) {
	r := newRig(t)
	r.hand("a", cron(minutely))
	r.until("09:00")
	r.net.loseCalls = true
	r.sync()
	other := r.register(t, "other", r.target)
	for _, route := range []string{
		"GET /v1/schedules", "GET /v1/schedules/a", "GET /v1/runs", "GET /v1/devices", "PUT /v1/devices/other",
		"PUT /v1/schedules/a/device", "POST /v1/invocations", "GET /v1/due", "GET /metrics",
	} {
		method, path, _ := strings.Cut(route, " ")
		if got := r.Do(method, path, "{}", "Authorization", "Bearer "+other.cfg.Server.Token); got.Status != http.StatusUnauthorized {
			t.Errorf("%s answered %d", route, got.Status)
		}
	}
	if got := r.Do(http.MethodPost, handover.Path, "{}"); got.Status != http.StatusUnauthorized {
		t.Errorf("the API token got %d", got.Status)
	}

	// Another device repeats edge's report, and gives up its schedule.
	var call handover.Call
	if err := json.Unmarshal(r.net.calls[len(r.net.calls)-1], &call); err != nil || len(call.Runs) != 1 {
		t.Fatalf("edge said %+v, %v", call, err)
	}
	call.Device, call.Holdings[0].Release = "other", &handover.Release{}
	says(t, r.call(other, servertest.Must(json.Marshal(call))(t)).Body, `"orders":[]`)
	if len(r.Runs("a")) > 0 || r.Get("a").Device == nil {
		t.Error("it changed edge's schedule")
	}
}

func TestATokenIsStoredOnlyAsAHash(t *testing.T) {
	r := newRig(t)
	r.hand("a", cron(minutely))
	r.Stop()
	for _, path := range append(servertest.Must(filepath.Glob(r.Options.Database+"*"))(t), r.cfg.State) {
		if bytes.Contains(servertest.Must(os.ReadFile(path))(t), []byte(r.cfg.Server.Token)) {
			t.Errorf("the token is in %s", path)
		}
	}
}

func TestASecondAgentCannotShareAToken(t *testing.T) {
	r := newRig(t)
	r.hand("a", cron(minutely))
	twin := newMachine(t, "twin", r.target)
	twin.cfg.Server = r.cfg.Server
	twin.start()
	_, err := twin.agent.Sync(t.Context())
	refused(t, err, http.StatusConflict, "another state file")
}

func TestAnAgentIsNeverGivenWhatItCannotRun(t *testing.T) {
	r := newRig(t)
	r.net.tamper = func(call []byte) []byte { return bytes.Replace(call, []byte(`"one_time",`), nil, 1) }
	r.Put("early", r.spec(once("09:30")))
	r.assign("early") // before the agent has said what it supports
	r.sync()
	if a := r.Get("early").Device; a.State != client.AssignmentOffered || bytes.Contains(bytes.Join(r.net.plans, nil), []byte("definition")) {
		t.Errorf("it is %+v, after %s", a, r.net.plans)
	} else {
		says(t, a.Problem, "does not support one_time", "upgrade")
	}
	r.Put("late", r.spec(once("09:30")))
	_, err := r.Client.Assign(t.Context(), "late", client.AssignRequest{Device: "edge"})
	refused(t, err, http.StatusUnprocessableEntity, "does not support one_time")

	r.net.tamper = nil // it is upgraded
	r.sync()
	if a := r.Get("early").Device; a.State != client.AssignmentOnDevice || a.Problem != "" {
		t.Errorf("it is %+v", a)
	}
}

func TestAStateFileCannotTakeAnotherDevicesToken(t *testing.T) {
	r := newRig(t)
	r.hand("a", cron(minutely))
	r.machine.stop()
	r.cfg.Server.Token = servertest.Must(r.Client.PutDevice(t.Context(), "other", client.DeviceAccess{}))(t).Token
	r.start()
	_, err := r.agent.Sync(t.Context())
	refused(t, err, http.StatusConflict, `state file is device "edge"'s`)
}
