package reconcile_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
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

func TestTimersAreSharedAndReleased(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		w := newWorld(t, setup{database: database, backend: translate.GCP})
		w.deploy("many", 600, func(i int) schedule.Timing { return cron(fmt.Sprintf("%d 9 * * *", i%5)) })
		kept := w.register("kept", cron("0 9 * * *"))
		if report := w.pass(client.ReconcileOptions{}); report.Timers != 5 || len(report.Changes) != 0 || w.cloud.Writes() != 5 {
			t.Errorf("after %d writes, a pass finds %+v", w.cloud.Writes(), report)
		}
		w.eventually("the metrics count five timers", func() bool { // a scrape leaves out what is slow to count
			return strings.Contains(w.Do("GET", "/metrics", "").Body, `cronbridge_timers{backend="gcp",state="registered"} 5`)
		})
		if err := w.Client.DeleteGroup(t.Context(), "many"); err != nil {
			t.Fatal(err)
		}
		w.awaitTimers(w.cloud, kept)

		servertest.Must(w.Client.Pause(t.Context(), "kept"))(t)
		w.awaitTimers(w.cloud)
		servertest.Must(w.Client.Resume(t.Context(), "kept"))(t)
		w.await("kept", client.RegistrationRegistered)
		w.awaitTimers(w.cloud, kept)
	})
}

func TestAFailureShowsAndIsRetriedWithBackoff(t *testing.T) {
	t.Parallel()
	fakes.Each(t, func(t *testing.T, backend translate.Backend) {
		t.Parallel()
		w := newWorld(t, setup{backend: backend})
		unlucky := w.register("unlucky", cron("5 9 * * *"))
		w.delete("unlucky")
		w.awaitTimers(w.cloud)
		var tries atomic.Int64
		w.cloud.Intercept(func(call fakes.Call) fakes.Fault {
			if call.Timer == unlucky && call.Op == fakes.Create {
				tries.Add(1)
				return fakes.Denied
			}
			return fakes.None
		})
		w.Put("unlucky", w.spec(cron("5 9 * * *"), client.Policy{}))
		if r := w.await("unlucky", client.RegistrationError); !strings.Contains(r.Error, ": ") {
			t.Errorf("the error %q has no cure", r.Error)
		}
		w.register("lucky", cron("6 9 * * *"))
		if tries.Load() != 1 {
			t.Errorf("%d tries were made with no time passing", tries.Load())
		}
		w.cloud.Intercept(nil)
		w.Clock.Advance(time.Second)
		w.await("unlucky", client.RegistrationRegistered)
	})
}

func TestALastingFailureIsNotified(t *testing.T) {
	t.Parallel()
	operator := servertest.NewHub(t)
	w := newWorld(t, setup{backend: translate.AWS, adjust: func(s *servertest.Server) { s.Config.NotifyURL = operator.URL }})
	w.cloud.Fail(fakes.Quota, fakes.Create)
	w.Put("a", w.spec(cron("0 12 * * *"), client.Policy{}))
	w.eventually("a notice comes", func() bool {
		w.Clock.Advance(5 * time.Second)
		return len(operator.Received()) > 0
	})
	if body := string(operator.Received()[0].Body); !strings.Contains(body, "registration_error") || !strings.Contains(body, "Service Quotas") {
		t.Errorf("the notice is %s", body)
	}
}

func TestThePeriodicPassMendsTimers(t *testing.T) {
	t.Parallel()
	fakes.Each(t, func(t *testing.T, backend translate.Backend) {
		t.Parallel()
		w := newWorld(t, setup{backend: backend})
		w.cloud.Remove(w.register("removed", cron("0 23 * * *")))
		w.cloud.Disable(w.register("disabled", cron("1 23 * * *")))
		w.cloud.Change(w.register("changed", cron("2 23 * * *")))
		orphan := providers.Prefix("default") + "orphan"
		w.cloud.Plant(orphan)
		w.eventually("a pass mends all three", func() bool {
			if w.Clock.Now().Before(at(22, 0)) {
				w.Clock.Advance(10 * time.Minute)
			}
			time.Sleep(200 * time.Millisecond)
			return len(w.pass(client.ReconcileOptions{DryRun: true}).Changes) == 1
		})
		for _, id := range []string{"removed", "disabled", "changed"} {
			w.await(id, client.RegistrationRegistered)
		}
		w.fire(w.cloud, at(23, 2))
		w.expectRuns("removed", "23:00 "+string(backend))
		w.expectRuns("disabled", "23:01 "+string(backend))
		w.expectRuns("changed", "23:02 "+string(backend))
		if !slices.Contains(w.cloud.Timers(), orphan) {
			t.Error("the orphan was deleted unasked")
		}
	})
}

func TestPruning(t *testing.T) {
	t.Parallel()
	fakes.Each(t, func(t *testing.T, backend translate.Backend) {
		t.Parallel()
		w := newWorld(t, setup{backend: backend})
		all := []string{w.register("a", cron("0 9 * * *")), providers.Prefix("staging") + "theirs", "nightly-backup"}
		for i := range 7 { // over several pages
			all = append(all, fmt.Sprint(providers.Prefix("default"), "orphan", i))
		}
		for _, name := range all[1:] {
			w.cloud.Plant(name)
		}
		expect := func(options client.ReconcileOptions, action client.TimerAction, count int, left []string) {
			t.Helper()
			report := w.pass(options)
			other := func(c client.TimerChange) bool { return c.Action != action || c.Error != "" }
			if len(report.Changes) != count || slices.ContainsFunc(report.Changes, other) || (report.Error == "") != (count > 0) {
				t.Errorf("%+v gives %+v", options, report)
			}
			if got := w.cloud.Timers(); !slices.Equal(got, slices.Sorted(slices.Values(left))) {
				t.Errorf("%+v leaves %v", options, got)
			}
		}
		expect(client.ReconcileOptions{}, client.TimerOrphaned, 7, all)
		expect(client.ReconcileOptions{Prune: true, DryRun: true}, client.TimerPrune, 7, all)
		w.cloud.Intercept(func(call fakes.Call) fakes.Fault {
			if call.Continued {
				return fakes.Denied
			}
			return fakes.None
		})
		expect(client.ReconcileOptions{Prune: true}, "", 0, all)
		w.cloud.Intercept(nil)
		expect(client.ReconcileOptions{Prune: true}, client.TimerPrune, 7, all[:3])
	})
}

func TestACopyUnderAnotherNamespaceLeavesTheOriginalsTimers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{backend: translate.AWS})
	production := w.register("a", cron("0 9 * * *"))
	w.Stop()
	w.Config.Namespace = "staging"
	w.Start()
	w.eventually("it has only staging's timer", func() bool {
		timers := w.Get("a").Registration.Timers
		return len(timers) == 1 && timers[0].Name != production && w.pass(client.ReconcileOptions{Prune: true}).Timers == 1
	})
	w.awaitTimers(w.cloud, production, w.Get("a").Registration.Timers[0].Name)
}

// hold blocks the first call of a kind, before or after its effect, until release is called.
func hold(t testing.TB, cloud *fakes.Cloud, op fakes.Op, applied bool) (reached <-chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	var taken atomic.Bool
	cloud.Intercept(func(call fakes.Call) fakes.Fault {
		if call.Op == op && call.Applied == applied && taken.CompareAndSwap(false, true) {
			close(arrived)
			<-released
		}
		return fakes.None
	})
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	return arrived, release
}

func TestSubscribingToATimerThatIsBeingDeleted(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		w := newWorld(t, setup{database: database, backend: translate.AWS})
		for _, applied := range []bool{false, true} {
			timer := w.register("a", cron("0 9 * * *"))
			reached, release := hold(t, w.cloud, fakes.Delete, applied)
			w.delete("a")
			<-reached
			w.Put("a", w.spec(cron("0 9 * * *"), client.Policy{}))
			w.eventually("it subscribes", func() bool { return len(w.Get("a").Registration.Timers) == 1 })
			release()
			w.await("a", client.RegistrationRegistered)
			if got := w.cloud.Timers(); !slices.Equal(got, []string{timer}) {
				t.Errorf("it is registered, and the provider has %v", got)
			}
		}
	})
}

func TestReleasingATimerThatIsBeingCreated(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{backend: translate.AWS})
	reached, release := hold(t, w.cloud, fakes.Create, false)
	w.Put("a", w.spec(cron("0 9 * * *"), client.Policy{}))
	<-reached
	w.delete("a")
	other := w.register("b", cron("1 9 * * *")) // which a slow call does not hold up
	release()
	w.eventually("the row is gone", func() bool { return w.pass(client.ReconcileOptions{DryRun: true}).Timers == 1 })
	w.awaitTimers(w.cloud, other)
}

func TestAOneTimeTimerIsNotCreatedAfterItsTime(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{backend: translate.AWS})
	w.cloud.Fail(fakes.Denied, fakes.Create)
	w.Put("once", w.spec(schedule.Timing{RunAt: "2027-01-04T09:01:00Z"}, client.Policy{}))
	w.await("once", client.RegistrationError)
	w.cloud.Fail(fakes.None)
	w.Clock.Set(at(9, 2))
	w.expectRuns("once", "09:01 builtin")
	if creates := slices.DeleteFunc(w.cloud.Calls(), func(c fakes.Call) bool { return c.Op != fakes.Create }); len(creates) != 1 {
		t.Errorf("the creates are %v", creates)
	}
}

func TestAProbeThatNoOneEndsIsDeleted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{backend: translate.Kubernetes})
	probe := servertest.Must(w.Client.StartProbe(t.Context(), client.ProbeRequest{}))(t)
	if report := w.pass(client.ReconcileOptions{Prune: true}); len(report.Changes) > 0 {
		t.Errorf("a pass minds the probe: %+v", report)
	}
	w.awaitTimers(w.cloud, probe.Timer.Name)
	w.Clock.Advance(client.ProbeLifetime)
	w.awaitTimers(w.cloud)
}

func TestReplicasShareTheWork(t *testing.T) {
	t.Parallel()
	database := testenv.PostgresURL(t)
	first := newWorld(t, setup{database: database, backend: translate.AWS})
	first.register("zero", cron("0 0 * * *"))
	second := *first
	second.Server = servertest.Start(t, database, func(s *servertest.Server) { s.Config, s.Options, s.Clock = first.Config, first.Options, first.Clock })

	second.deploy("group", 40, func(i int) schedule.Timing { return cron(fmt.Sprintf("%d 9 * * *", i%10)) })
	if writes := first.cloud.Writes(); writes != 11 {
		t.Errorf("11 timers took %d writes", writes)
	}
	first.Stop()
	second.register("later", cron("0 10 * * *"))
}
