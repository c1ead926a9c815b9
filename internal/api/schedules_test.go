package api_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/schedule"
	"github.com/cronbridge/cronbridge/webhook"
)

func TestRevisionsAndIfMatch(t *testing.T) {
	eachServer(t, func(t *testing.T, s *servertest.Server, _ *servertest.Hub) {
		const path = "/v1/schedules/a"
		edited := spec(`, "payload": {"v": 2}`)
		expect(t, s.Do("PUT", path, spec(""), "If-Match", "*"), 412)
		created := s.Do("PUT", path, spec(""))
		expect(t, created, 201, `"revision":1,`, `"consecutive_failures":0`, `"state":"active"`, `"description":"At 09:00`)
		expect(t, s.Do("PUT", path, edited, "If-Match", `"2"`), 412, "revision 1")
		expect(t, s.Do("PUT", path, edited, "If-Match", created.Header.Get("ETag")), 200, `"revision":2,`)
		expect(t, s.Do("PUT", path, edited, "If-Match", `"7", W/"2"`), 200, `"revision":2,`)
		expect(t, s.Do("DELETE", path, "", "If-Match", "1"), 412)
		expect(t, s.Do("DELETE", path, ""), 204)
		expect(t, s.Do("DELETE", path, ""), 204)
		expect(t, s.Do("GET", path, ""), 404)
		expect(t, s.Do("POST", path+"/pause", ""), 404)
		expect(t, s.Do("PUT", path, spec(`, "state": "paused"`)), 201, `"revision":3,`, "read_only")
		expect(t, s.Do("PUT", "/v1/groups/g", `{"schedules": {"b": `+spec(`, "state": "paused"`)+`}}`), 200, "read_only")
	})
}

func TestConcurrentSavesOfOneIDTakeTurns(t *testing.T) {
	eachServer(t, func(t *testing.T, s *servertest.Server, _ *servertest.Hub) {
		statuses := make([]int, 20)
		var callers sync.WaitGroup
		for i := range statuses {
			callers.Go(func() {
				statuses[i] = s.Do("PUT", "/v1/schedules/a", spec(fmt.Sprintf(`, "payload": {"v": %d}`, i))).Status
			})
		}
		callers.Wait()
		slices.Sort(statuses)
		if revision := s.Get("a").Revision; statuses[0] != 200 || statuses[18] != 200 || statuses[19] != 201 || revision != 20 {
			t.Errorf("the statuses are %v, and the revision is %d", statuses, revision)
		}
	})
}

func TestSavingAgainKeepsWhatCameFromDefaults(t *testing.T) {
	eachServer(t, func(t *testing.T, s *servertest.Server, hub *servertest.Hub) {
		specs := map[string]client.Spec{
			"interval": {Timing: schedule.Timing{Interval: "90m"}, Target: hub.Target()},
			"cron":     cron("0 12 * * *", hub),
			"once":     {Timing: schedule.Timing{RunAt: "2027-01-04T09:00:00Z"}, Target: hub.Target()},
		}
		for id, spec := range specs {
			s.Put(id, spec)
		}
		s.Clock.Set(nine())
		s.Invoke("once", nine())
		servertest.Must(s.Client.Pause(t.Context(), "cron"))(t)

		s.Stop()
		s.Config.DefaultTimezone = "Asia/Tokyo"
		s.Clock.Advance(10 * time.Minute)
		s.Start()
		for id, spec := range specs {
			before, after := s.Get(id), s.Put(id, spec)
			if after.Diagnostics = nil; !cmp.Equal(before, after) {
				t.Errorf("%s changed:\n%s", id, cmp.Diff(before, after))
			}
		}
		if anchor, state, zone := s.Get("interval").Anchor, s.Get("once").State, s.Put("new", specs["cron"]).Timezone; anchor != "2027-01-04T10:29:00Z" || state != client.StateCompleted || zone != "Asia/Tokyo" {
			t.Errorf("the anchor is %s, the one-time schedule is %s, and a new one is in %s", anchor, state, zone)
		}
	})
}

func TestHeaderValuesAreSentAndNeverReadBack(t *testing.T) {
	eachServer(t, func(t *testing.T, s *servertest.Server, hub *servertest.Hub) {
		save := func(url, headers string) servertest.Response {
			r := s.Do("PUT", "/v1/schedules/a", spec(fmt.Sprintf(`, "target": {"url": %q, "headers": %s}`, url, headers)))
			if strings.Contains(r.Body+s.Do("GET", "/v1/schedules", "").Body, "hunter2") {
				t.Errorf("a header's value was read back: %s", r.Body)
			}
			return r
		}
		expect(t, save(hub.URL, `{"X-Key": null}`), 422, "there is none")
		expect(t, save(hub.URL, `{"x-key": "hunter2"}`), 201, `"headers":{"X-Key":null}`)
		expect(t, save("https://elsewhere.example.com/", `{"X-Key": null}`), 422, "new origin")
		expect(t, save(hub.URL+"/moved", `{"X-KEY": null}`), 200, `"revision":2,`)

		s.Clock.Set(nine())
		s.Invoke("a", nine())
		if got := hub.Wait(1)[0].Header.Get("X-Key"); got != "hunter2" {
			t.Errorf("the hub got the header %q", got)
		}
	})
}

func TestATargetOffTheAllowedListIsWarnedOfAndNeverCalled(t *testing.T) {
	eachServer(t, func(t *testing.T, s *servertest.Server, hub *servertest.Hub) {
		if warnings := s.Put("address", cron("0 9 * * *", hub)).Diagnostics; len(warnings) != 1 || !strings.Contains(warnings[0].Message, "--allow-targets") {
			t.Errorf("the warnings are %+v", warnings)
		}
		named := cron("0 9 * * *", hub)
		named.Target.URL = strings.Replace(hub.URL, "127.0.0.1", "localhost", 1)
		s.Put("name", named)
		s.Clock.Set(nine())
		for _, id := range []string{"address", "name"} {
			if run := s.WaitRun(s.Invoke(id, nine()).RunID, "failed"); !strings.Contains(run.Message, "--allow-targets") || len(hub.Received()) > 0 {
				t.Errorf("%s: the run says %q, and the hub has %d webhooks", id, run.Message, len(hub.Received()))
			}
		}
	}, func(s *servertest.Server) { s.Config.Guard = servertest.Must(webhook.NewGuard(nil))(t) })
}

func TestListingsPageWithoutGapOrRepeat(t *testing.T) {
	eachServer(t, func(t *testing.T, s *servertest.Server, hub *servertest.Hub) {
		ids := []string{"B", "_", "a", "a-1", "a1", "b", "é"} // in the order of their bytes
		for _, id := range ids {
			s.Put(id, cron("* * * * *", hub))
		}
		var wantRuns []string
		for minute := range 2 {
			s.Clock.Set(nine().Add(time.Duration(minute) * time.Minute))
			for _, id := range ids {
				wantRuns = append(wantRuns, s.Invoke(id, s.Clock.Now()).RunID)
			}
		}
		slices.Reverse(wantRuns)

		var gotIDs, gotRuns []string
		for sched, err := range s.Client.Schedules(t.Context(), client.ScheduleFilter{PageSize: 3, RecentRuns: 1}) {
			if gotIDs = append(gotIDs, sched.ID); err != nil || len(sched.RecentRuns) != 1 || !sched.RecentRuns[0].ScheduledTime.Equal(s.Clock.Now()) {
				t.Fatalf("%s has the recent runs %+v: %v", sched.ID, sched.RecentRuns, err)
			}
		}
		for run, err := range s.Client.Runs(t.Context(), client.RunFilter{PageSize: 3}) {
			gotRuns = append(gotRuns, servertest.Must(run, err)(t).ID)
		}
		if diff := cmp.Diff(ids, gotIDs) + cmp.Diff(wantRuns, gotRuns); diff != "" {
			t.Error(diff)
		}
	})
}

func TestATimeThatTheCursorHasPassedIsNotLostInSilence(t *testing.T) {
	eachServer(t, func(t *testing.T, s *servertest.Server, _ *servertest.Hub) {
		const path, once = "/v1/schedules/a", `, "expression": "", "run_at": "2027-01-04T08:30:00Z"`
		expect(t, s.Do("PUT", path, spec("")), 201)
		s.Clock.Advance(-time.Hour)
		expect(t, s.Do("PUT", path, spec(once)), 422, "settled up to 2027-01-04T08:59:30Z")
		expect(t, s.Do("PUT", path, spec(`, "expression": "30 * * * *"`)), 200, "settled up to", `"next":["2027-01-04T09:30:00Z"`)
		expect(t, s.Do("DELETE", path, ""), 204)
		expect(t, s.Do("PUT", path, spec(once)), 422, "settled up to")
	})
}
