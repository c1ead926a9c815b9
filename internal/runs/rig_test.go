package runs_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/runs"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/translate"
	"github.com/cronbridge/cronbridge/webhook"
)

// rig is a service with no API, whose loops a test can step. It delivers nothing until it is started.
type rig struct {
	t       testing.TB
	clock   *testenv.Clock
	cfg     runs.Config
	service *runs.Service
	stop    func()
}

func newRig(t testing.TB, database string, adjust ...func(*runs.Config)) *rig {
	t.Helper()
	servertest.Premigrate(t, database)
	r := &rig{t: t, clock: testenv.NewClock(servertest.Epoch()), stop: func() {}}
	guard := servertest.Must(webhook.NewGuard([]string{"127.0.0.0/8"}))(t)
	r.cfg = runs.Config{
		Settings: runs.Settings{
			Namespace: "default", DefaultTimezone: "UTC", DefaultBackend: translate.Builtin, MaxBacklog: 250_000, MaxInFlight: 100,
		},
		Store:  servertest.OpenStore(t, store.Options{Database: database, Now: r.clock.Now, TrustNow: true}),
		Guard:  guard,
		Sender: webhook.NewSender(guard.Client(100), servertest.Must(webhook.ParseSecrets([]string{servertest.WebhookSecret}))(t), r.clock.Now),
		Now:    r.clock.Now,
		Log:    slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError})),
	}
	for _, change := range adjust {
		change(&r.cfg)
	}
	r.renew()
	t.Cleanup(func() {
		r.stop()
		r.check(r.cfg.Store.Close())
	})
	return r
}

func (r *rig) renew() {
	r.cfg.Metrics = prometheus.NewRegistry()
	r.service = servertest.Must(runs.New(r.cfg))(r.t)
}

// start runs a new service on the same database, after stopping the last.
func (r *rig) start() {
	r.stop()
	r.renew()
	ctx, cancel := context.WithCancel(context.Background())
	service, stopped := r.service, make(chan error)
	go func() { stopped <- service.Run(ctx) }()
	r.stop = func() {
		r.stop = func() {}
		cancel()
		r.check(<-stopped)
	}
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// settle returns once every run has finished, or waits for the clock or the hub.
func (r *rig) settle() {
	r.t.Helper()
	ctx, db := r.t.Context(), r.cfg.Store
	testenv.Eventually(r.t, servertest.Patience, "nothing is left to do", func() bool {
		servertest.Must(r.service.Wake(ctx))(r.t)
		// A run only moves from a wait that is over to a job, so they are read in that order.
		first := servertest.Must(db.FirstWake(ctx))(r.t)
		return (first == 0 || first > store.At(r.clock.Now())) && servertest.Must(db.Backlog(ctx, 1))(r.t) == 0
	})
}

func (r *rig) put(id string, spec client.Spec) client.Schedule {
	r.t.Helper()
	saved, _, err := r.service.Save(r.t.Context(), id, spec, "")
	r.check(err)
	return saved
}

func (r *rig) invoke(id string, at time.Time) client.Result {
	r.t.Helper()
	results, _, err := r.service.Invoke(r.t.Context(), []client.Invocation{{ScheduleID: id, ScheduledTime: at, Source: client.SourceExternal}})
	r.check(err)
	return results[0]
}

// runs lists a schedule's runs, or with "" everyone's, newest first.
func (r *rig) runs(id string) []client.Run {
	r.t.Helper()
	return servertest.Must(r.service.Runs(r.t.Context(), store.RunFilter{ScheduleID: id, Limit: 1 << 20}, ""))(r.t).Runs
}

func (r *rig) explain(id string, at time.Time) client.Explanation {
	r.t.Helper()
	return servertest.Must(r.service.Explain(r.t.Context(), id, runs.Moment{Time: at}))(r.t)
}

func (r *rig) raise(kind runs.NoticeKind, incident runs.Incident) {
	r.t.Helper()
	r.check(r.cfg.Store.Update(r.t.Context(), func(ctx context.Context, tx *store.Tx) error {
		return r.service.Notify(ctx, tx, kind, incident)
	}))
}
