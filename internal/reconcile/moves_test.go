package reconcile_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/fakes"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/translate"
)

func TestTheOldBackendTicksUntilTheNewIsRegistered(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		w := newWorld(t, setup{database: database, backend: translate.Builtin, also: []translate.Backend{translate.AWS, translate.GCP}, adjust: func(s *servertest.Server) {
			s.Config.Clock, s.Config.Backstop = true, 0
		}})
		aws, gcp := w.clouds[translate.AWS], w.clouds[translate.GCP]
		moveTo := func(backend translate.Backend, state client.RegistrationState, home translate.Backend) {
			t.Helper()
			w.Put("a", w.spec(cron("* * * * *"), client.Policy{Backend: backend}))
			if r := w.await("a", state); r.Backend != home {
				t.Fatalf("on the way to %s it is on %s, want %s", backend, r.Backend, home)
			}
		}
		cure := func(cloud *fakes.Cloud) {
			t.Helper()
			cloud.Fail(fakes.None)
			w.Clock.Advance(10 * time.Second)
			defer w.letTimePass()()
			moveTo(cloud.Backend, client.RegistrationRegistered, cloud.Backend)
		}
		aws.Fail(fakes.Denied, fakes.Create)
		gcp.Fail(fakes.Quota, fakes.Create)
		moveTo(translate.Builtin, client.RegistrationRegistered, translate.Builtin)
		moveTo(translate.AWS, client.RegistrationError, translate.Builtin)
		w.Clock.Set(at(9, 0))
		w.expectRuns("a", "09:00 builtin")

		cure(aws)
		moveTo(translate.GCP, client.RegistrationError, translate.AWS)
		w.fire(aws, at(9, 1))
		w.expectRuns("a", "09:00 builtin", "09:01 aws")

		cure(gcp)
		w.awaitTimers(aws)
		w.fire(gcp, at(9, 2))
		w.expectRuns("a", "09:00 builtin", "09:01 aws", "09:02 gcp")

		moveTo(translate.Builtin, client.RegistrationRegistered, translate.Builtin)
		w.awaitTimers(gcp)
		w.Clock.Set(at(9, 3))
		w.expectRuns("a", "09:00 builtin", "09:01 aws", "09:02 gcp", "09:03 builtin")
	})
}

func TestAChangeWhileATickIsOnItsWay(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]client.Spec{
		"move":   {Timing: cron("* * * * *"), Policy: client.Policy{Backend: translate.GCP}},
		"retime": {Timing: cron("* 9 * * *")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, setup{backend: translate.Kubernetes, also: []translate.Backend{translate.GCP}})
			w.register("a", cron("* * * * *"))
			w.register("stays", cron("* * * * *"))
			w.cloud.Delay(20 * time.Second)
			w.fire(w.cloud, at(9, 0))
			w.Put("a", w.spec(change.Timing, change.Policy))
			home := w.await("a", client.RegistrationRegistered).Backend
			w.cloud.Delay(0)
			w.fire(w.cloud, at(9, 0).Add(30*time.Second))
			w.expectRuns("stays", "09:00 kubernetes")
			w.fire(w.clouds[home], at(9, 1))
			w.expectRuns("a", "09:00 builtin", "09:01 "+string(home))
		})
	}
}

func TestAnOccurrenceBeforeItsTimerExistsIsNotLost(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{backend: translate.GCP})
	reached, release := hold(t, w.cloud, fakes.Create, false)
	w.Put("a", w.spec(cron("0 9 * * *"), client.Policy{}))
	<-reached
	w.Clock.Set(at(9, 0).Add(time.Second))
	release()
	w.expectRuns("a", "09:00 builtin")
}

func TestChangingTheServersBackend(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		w := newWorld(t, setup{database: database, backend: translate.Builtin, also: []translate.Backend{translate.AWS}, adjust: withClock})
		aws := w.clouds[translate.AWS]
		w.Put("follows", w.spec(cron("* * * * *"), client.Policy{}))
		w.Put("pinned", w.spec(cron("0 9 * * *"), client.Policy{Backend: translate.Builtin}))
		w.Put("precise", w.spec(cron("15 0 9 * * *"), client.Policy{}))

		w.Stop()
		w.Config.DefaultBackend = translate.AWS
		w.Start()
		moved := w.await("follows", client.RegistrationRegistered)
		stayed := w.await("precise", client.RegistrationError)
		if moved.Backend != translate.AWS || stayed.Backend != translate.Builtin || !strings.Contains(stayed.Error, "whole minutes") {
			t.Errorf("the registrations are %+v and %+v", moved, stayed)
		}
		w.awaitTimers(aws, moved.Timers[0].Name)
		w.fire(aws, at(9, 0))
		w.expectRuns("follows", "09:00 aws")
		w.expectRuns("pinned", "09:00 builtin")
		w.Clock.Advance(15 * time.Second)
		w.expectRuns("precise", "09:00 builtin")

		w.Stop()
		w.Config.DefaultBackend = translate.Builtin
		w.Start()
		w.await("precise", client.RegistrationRegistered)
		w.awaitTimers(aws)
		w.Clock.Set(at(9, 1))
		w.expectRuns("follows", "09:00 aws", "09:01 builtin")
	})
}

// relocated is a provider whose settings have changed.
type relocated struct{ providers.Provider }

func (r relocated) Info() providers.Info {
	info := r.Provider.Info()
	info.Destination += " elsewhere"
	return info
}

func TestChangingABackendsSettingsReplacesItsTimers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{backend: translate.Kubernetes})
	old := w.register("a", cron("* * * * *"))
	w.Stop()
	w.Config.Providers = []providers.Provider{relocated{w.cloud.Provider}}
	w.cloud.Fail(fakes.Denied, fakes.Create)
	w.Start()
	w.await("a", client.RegistrationError)
	w.fire(w.cloud, at(9, 0))
	w.expectRuns("a", "09:00 kubernetes")

	w.cloud.Fail(fakes.None)
	w.eventually("a pass ends the backoff", func() bool {
		w.pass(client.ReconcileOptions{})
		return w.Get("a").Registration.State == client.RegistrationRegistered
	})
	timers := w.Get("a").Registration.Timers
	if len(timers) != 1 || timers[0].Name == old {
		t.Fatalf("its timers are %+v", timers)
	}
	w.awaitTimers(w.cloud, timers[0].Name)
	w.fire(w.cloud, at(9, 1))
	w.expectRuns("a", "09:00 kubernetes", "09:01 kubernetes")
}

func TestTakingABackendsFlagsAway(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{backend: translate.AWS, adjust: withClock})
	w.Put("named", w.spec(cron("0 9 * * *"), client.Policy{Backend: translate.AWS}))
	w.await("named", client.RegistrationRegistered)
	w.register("follows", cron("1 9 * * *"))

	w.Stop()
	remotes := w.Config.Providers
	w.Config.DefaultBackend, w.Config.Providers = translate.Builtin, nil
	w.Start()
	stranded := w.await("named", client.RegistrationError)
	w.await("follows", client.RegistrationRegistered)
	if report := w.pass(client.ReconcileOptions{}); !strings.Contains(stranded.Error, "--aws-") || !strings.Contains(report.Error, "--aws-") {
		t.Errorf("the registration is %+v, and a pass finds %+v", stranded, report)
	}
	w.Clock.Set(at(9, 2))
	w.expectRuns("named", "09:00 backstop")
	w.expectRuns("follows", "09:01 builtin")

	w.Stop()
	w.Config.Providers = remotes
	w.Start()
	w.awaitTimers(w.cloud, w.await("named", client.RegistrationRegistered).Timers[0].Name)
}

func TestHybridGivesOneRunByEitherPath(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{backend: translate.AWS})
	w.Put("a", w.spec(cron("* * * * *"), client.Policy{SinkExecution: client.ExecutionHybrid}))
	w.await("a", client.RegistrationRegistered)
	w.fire(w.cloud, at(9, 0))
	w.expectRuns("a", "09:00 aws")

	w.Stop()
	w.Config.Clock = true
	w.Start()
	w.register("witness", cron("* * * * *"))
	w.cloud.Delay(30 * time.Second)
	w.fire(w.cloud, at(9, 1))
	w.expectRuns("a", "09:00 aws", "09:01 builtin")
	w.fire(w.cloud, at(9, 1).Add(30*time.Second))
	w.expectRuns("witness", "09:01 aws")
	w.expectRuns("a", "09:00 aws", "09:01 builtin")
}

func TestTheBackstopCoversASilentProvider(t *testing.T) {
	t.Parallel()
	fakes.Each(t, func(t *testing.T, backend translate.Backend) {
		t.Parallel()
		w := newWorld(t, setup{backend: backend, adjust: withClock})
		w.register("a", cron("0-2,5 9 * * *"))
		w.cloud.Silence(true)
		var want []string
		for minute := range 3 {
			w.fire(w.cloud, at(9, minute+2))
			want = append(want, at(9, minute).Format("15:04 backstop"))
			w.expectRuns("a", want...)
		}
		if r := w.Get("a").Registration; !r.BackstopFiredAt.Equal(at(9, 4)) || !r.ProviderFiredAt.IsZero() {
			t.Errorf("the registration is %+v", r)
		}
		if !strings.Contains(w.Do("GET", "/metrics", "").Body, `cronbridge_runs_total{source="backstop"} 3`) {
			t.Error("the metrics do not show the backstop")
		}

		w.cloud.Silence(false)
		if late := w.cloud.Fire(servertest.Epoch(), at(9, 5)); len(late) != 4 {
			t.Fatalf("the provider sent %+v", late)
		}
		w.expectRuns("a", append(want, "09:05 "+string(backend))...)
	})
}

func TestCollapsedSecondsStaySoUnderANewDefaultBackend(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{backend: translate.AWS})
	spec := w.spec(cron("* 0 9 * * *"), client.Policy{})
	first := w.Put("a", spec)
	w.Stop()
	w.Config.DefaultBackend = translate.Builtin
	w.Start()
	for range 2 {
		if again := w.Put("a", spec); again.Revision != first.Revision || again.Expression != "0 0 9 * * *" {
			t.Errorf("the same body gave revision %d and %q", again.Revision, again.Expression)
		}
	}
	if edited := w.Put("a", w.spec(cron("* 0 10 * * *"), client.Policy{})); edited.Expression != "* 0 10 * * *" {
		t.Errorf("a new timing on the built-in clock was saved as %q", edited.Expression)
	}
}
