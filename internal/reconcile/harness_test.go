package reconcile_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/fakes"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/schedule"
	"github.com/cronbridge/cronbridge/translate"
)

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m))
}

// world is a server, a hub and some fake clouds, all on one controlled clock.
type world struct {
	*servertest.Server
	t      testing.TB
	hub    *servertest.Hub
	clouds map[translate.Backend]*fakes.Cloud
	cloud  *fakes.Cloud // the default backend's
}

// setup says what a world starts with. It has no built-in clock unless adjust gives it one.
type setup struct {
	database string // by default, a new SQLite file
	backend  translate.Backend
	also     []translate.Backend
	adjust   func(*servertest.Server)
}

func newWorld(t testing.TB, s setup) *world {
	t.Helper()
	w := &world{t: t, hub: servertest.NewHub(t), clouds: map[translate.Backend]*fakes.Cloud{}}
	if s.database == "" {
		s.database = filepath.Join(t.TempDir(), "cronbridge.db")
	}
	w.Server = servertest.Start(t, s.database, func(server *servertest.Server) {
		server.Config.DefaultBackend = s.backend
		for _, backend := range append(s.also, s.backend) {
			if backend.Remote() {
				cloud := fakes.New(t, backend, fakes.Options{Clock: server.Clock, URL: server.URL, Token: servertest.InvokeToken})
				w.clouds[backend], server.Config.Providers = cloud, append(server.Config.Providers, cloud.Provider)
			}
		}
		if s.adjust != nil {
			s.adjust(server)
		}
	})
	w.cloud = w.clouds[s.backend]
	return w
}

func withClock(s *servertest.Server) { s.Config.Clock = true }

// at is a time on the day that the clock starts, which is at 08:59:30.
func at(hour, minute int) time.Time {
	return time.Date(2027, time.January, 4, hour, minute, 0, 0, time.UTC)
}

func cron(expression string) schedule.Timing {
	return schedule.Timing{Expression: expression}
}

func (w *world) spec(timing schedule.Timing, policy client.Policy) client.Spec {
	policy.Overlap = client.OverlapAllow
	return client.Spec{Timing: timing, Target: w.hub.Target(), Policy: policy}
}

// register saves a schedule, and returns its first timer's name once it is registered.
func (w *world) register(id string, timing schedule.Timing) string {
	w.t.Helper()
	w.Put(id, w.spec(timing, client.Policy{}))
	return w.await(id, client.RegistrationRegistered).Timers[0].Name
}

// deploy saves many schedules in a group, and waits until all are registered.
func (w *world) deploy(group string, count int, timing func(i int) schedule.Timing) {
	w.t.Helper()
	specs := map[string]client.Spec{}
	for i := range count {
		specs[fmt.Sprintf("%s-%05d", group, i)] = w.spec(timing(i), client.Policy{})
	}
	servertest.Must(w.Client.Deploy(w.t.Context(), group, specs, client.DeployOptions{}))(w.t)
	for s, err := range w.Client.Schedules(w.t.Context(), client.ScheduleFilter{Group: group}) {
		if servertest.Must(s, err)(w.t).Registration.State != client.RegistrationRegistered {
			w.await(s.ID, client.RegistrationRegistered)
		}
	}
}

func (w *world) await(id string, state client.RegistrationState) (r client.Registration) {
	w.t.Helper()
	w.eventually(fmt.Sprintf("%s is %s", id, state), func() bool {
		r = w.Get(id).Registration
		return r.State == state
	})
	return r
}

func (w *world) eventually(what string, holds func() bool) {
	w.t.Helper()
	testenv.Eventually(w.t, servertest.Patience, what, holds)
}

// letTimePass keeps the clock going until stop is called. That ends the backoff
// of a call which failed before the clock was last moved, and was recorded after.
func (w *world) letTimePass() (stop func()) {
	ctx, cancel := context.WithCancel(w.t.Context())
	var passing sync.WaitGroup
	passing.Go(func() {
		for ticks := time.Tick(time.Second); ; w.Clock.Advance(time.Second) {
			select {
			case <-ticks:
			case <-ctx.Done():
				return
			}
		}
	})
	return func() { cancel(); passing.Wait() }
}

func (w *world) awaitTimers(cloud *fakes.Cloud, names ...string) {
	w.t.Helper()
	slices.Sort(names)
	w.eventually(fmt.Sprintf("%s has just %v", cloud.Backend, names), func() bool { return slices.Equal(cloud.Timers(), names) })
}

func (w *world) delete(id string) {
	w.t.Helper()
	if err := w.Client.Delete(w.t.Context(), id); err != nil {
		w.t.Fatal(err)
	}
}

// fire plays a cloud from now until some time.
func (w *world) fire(cloud *fakes.Cloud, until time.Time) []fakes.Delivery {
	return cloud.Fire(w.Clock.Now(), until)
}

func (w *world) pass(options client.ReconcileOptions) client.BackendReport {
	w.t.Helper()
	return servertest.Must(w.Client.Reconcile(w.t.Context(), options))(w.t).Backends[0]
}

// expectRuns waits for a schedule's runs to succeed, and holds them to a list like "09:00 aws".
func (w *world) expectRuns(id string, want ...string) {
	w.t.Helper()
	var got []string
	w.eventually(fmt.Sprintf("%s has the runs %q", id, want), func() bool { return len(w.Runs(id)) >= len(want) })
	for _, run := range w.Runs(id) {
		w.WaitRun(run.ID, "succeeded")
		got = append(got, run.ScheduledTime.UTC().Format("15:04 ")+string(run.Source))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Errorf("the runs of %s (-want +got):\n%s", id, diff)
	}
}
