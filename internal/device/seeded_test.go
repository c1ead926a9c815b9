package device_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/schedule"
)

// TestNoOccurrenceRunsInTwoPlaces plays random hand-overs, returns and expiries
// between a server and two devices whose clocks are wrong. Messages are lost,
// repeated and late, and every side restarts. To the others, a server that crashes
// before or after its commit is a lost call or a lost plan. Odd seeds also force
// returns. CRONBRIDGE_TEST_SEEDS asks for more seeds.
func TestNoOccurrenceRunsInTwoPlaces(t *testing.T) {
	t.Parallel()
	seeds, _ := strconv.Atoi(os.Getenv("CRONBRIDGE_TEST_SEEDS"))
	for seed := range uint64(max(seeds, 2)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			testenv.EachDatabase(t, func(t *testing.T, database string) {
				w := newWorld(t, database, seed)
				for range 2 {
					for range 120 {
						w.act()
					}
					w.expire()
				}
				w.check()
			})
		})
	}
}

type world struct {
	*rig
	rand     *rand.Rand
	machines []*machine
	ids      []string
	mayForce bool
	forced   map[string]time.Time // by schedule, the first forced return
}

func newWorld(t *testing.T, database string, seed uint64) *world {
	w := &world{
		rig: rigOn(t, database), rand: rand.New(rand.NewPCG(seed, 7)),
		ids: []string{"a", "b", "c", "once"}, mayForce: seed%2 == 1, forced: map[string]time.Time{},
	}
	w.machines = []*machine{w.machine, w.register(t, "other", w.target)}
	for _, id := range w.ids {
		w.save(id)
	}
	return w
}

func pick[T any](w *world, choices ...T) T { return choices[w.rand.IntN(len(choices))] }

func (w *world) save(id string) {
	timing := cron(pick(w, minutely, minutely, "*/2 * * * *"))
	if id == "once" {
		timing = schedule.Timing{RunAt: w.Clock.Now().Truncate(time.Minute).Add(time.Duration(pick(w, 1, 2, 4)) * time.Minute).Format(time.RFC3339)}
	}
	w.Put(id, w.spec(timing))
}

// allow passes a refusal that the state of a random world may well earn.
func (w *world) allow(err error) {
	w.t.Helper()
	if problem, ok := errors.AsType[*client.Problem](err); err != nil && (!ok || problem.Status >= http.StatusInternalServerError) {
		w.t.Fatal(err)
	}
}

func (w *world) act() {
	ctx, id, m := w.t.Context(), pick(w, w.ids...), pick(w, w.machines...)
	var err error
	switch roll := w.rand.IntN(100); {
	case roll < 25:
		w.elapse(time.Duration(pick(w, 10, 30, 50)) * time.Second)
	case roll < 55 && m.agent == nil:
		m.start()
	case roll < 55:
		for range pick(w, 1, 1, 2, 3) {
			m.net.loseCalls, m.net.losePlans = w.rand.IntN(6) == 0, w.rand.IntN(4) == 0
			m.syncOnce()
		}
	case roll < 61 && len(m.net.calls) > 0:
		if got := w.call(m, pick(w, m.net.calls...)); got.Status != http.StatusOK {
			w.t.Fatalf("an old call got %+v", got)
		}
	case roll < 73:
		_, err = w.Client.Assign(ctx, id, client.AssignRequest{Device: m.id, Confirm: true})
	case roll < 79:
		force := w.mayForce && id != "a" && w.rand.IntN(3) == 0
		if w.unassign(id, force).MayRunTwice != "" && w.forced[id].IsZero() {
			w.forced[id] = w.Clock.Now()
		}
	case roll < 83:
		w.save(id)
	case roll < 85:
		err = w.Client.Delete(ctx, id)
		w.save(id)
	case roll < 88:
		_, err = pick(w, w.Client.Pause, w.Client.Resume, w.Client.Resume)(ctx, id)
	case roll < 91:
		until := w.Clock.Now().Add(time.Duration(pick(w, 3, 30, 600)) * time.Minute).Format(time.RFC3339)
		_, err = w.Client.PutDevice(ctx, m.id, client.DeviceAccess{AccessUntil: pick(w, until, until, "")})
	case roll < 95:
		m.clock.Set(w.Clock.Now().Add(time.Duration(pick(w, -200, -70, 0, 0, 70, 200)) * time.Second))
	case roll < 99 && m.agent != nil:
		m.clock.Advance(30 * time.Second)
		w.allow(m.agent.Step()) // so that some runs are in flight
		m.crash()
		m.clock.Advance(-30 * time.Second)
	case roll == 99:
		w.Stop()
		w.Start()
	}
	w.allow(err)
}

// elapse moves every clock on, and has each side run what it thinks is its own.
func (w *world) elapse(d time.Duration) {
	w.Clock.Advance(d)
	for _, m := range w.machines {
		m.clock.Advance(d)
		m.step()
	}
	for _, id := range w.ids { // as a provider would, whoever has the schedule
		if result := w.Invoke(id, w.Clock.Now().Truncate(time.Minute)); result.Outcome == client.OutcomeAccepted {
			w.WaitRun(result.RunID, "succeeded")
		}
	}
}

// expire gives edge a schedule, cuts it off, and lets its access run out. Its last
// word from the server is lost, so the server cannot know which end it has.
func (w *world) expire() {
	ctx := w.t.Context()
	w.reconnect()
	w.unassign("a", false)
	w.reconnect()
	servertest.Must(w.Client.Resume(ctx, "a"))(w.t)
	after := func(d time.Duration) client.DeviceAccess {
		return client.DeviceAccess{AccessUntil: w.Clock.Now().Add(d).Format(time.RFC3339)}
	}
	w.access(after(75 * time.Minute))
	w.assign("a")
	w.reconnect()
	w.access(after(time.Minute))
	w.net.losePlans = true
	w.syncOnce()

	// Look in where a server that went by the earlier end would start, and where it should.
	end := w.stopsAt()
	for _, when := range []time.Time{end.Add(-8 * time.Minute), end, end.Add(64 * time.Minute)} {
		w.elapse(when.Sub(w.Clock.Now()))
		w.Stop()
		w.Start() // which looks at once for schedules to take back
		if !when.Before(end) {
			w.waitBack("a")
		}
		for range 4 {
			w.elapse(40 * time.Second)
		}
	}
	w.access(client.DeviceAccess{})
}

func (w *world) reconnect() {
	for _, m := range w.machines {
		if m.agent == nil {
			m.start()
		}
		m.net.loseCalls, m.net.losePlans = false, false
		m.step()
		m.sync()
	}
}

func (w *world) check() {
	w.reconnect()
	recorded := map[string]bool{}
	for _, run := range w.Runs("") {
		recorded[run.ID] = true
	}
	first, sent := map[string]string{}, map[string]int{}
	for _, d := range w.target.deliveries() {
		sent[d.sender]++
		forcedAt := w.forced[d.ScheduleID]
		switch earlier := first[d.RunID]; {
		case earlier == "":
			first[d.RunID] = d.sender
		case earlier == "server" && d.sender == "server": // its delivery is at least once
		case earlier == d.sender || forcedAt.IsZero() || !d.ScheduledTime.After(forcedAt):
			w.t.Errorf("%s at %s ran on %s, and again on %s", d.ScheduleID, d.ScheduledTime, earlier, d.sender)
		}
		if !recorded[d.RunID] {
			w.t.Errorf("%s at %s ran on %s, and is not in the history", d.ScheduleID, d.ScheduledTime, d.sender)
		}
	}
	if w.t.Logf("webhooks by sender: %v", sent); sent["server"] == 0 || sent["edge"] == 0 {
		w.t.Error("one side ran nothing, so this shows nothing")
	}
}
