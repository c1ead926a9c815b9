package reconcile_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/fakes"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/translate"
)

// A few schedules keep changing between a few timers, while calls are slow, fail or
// lose their answers, and a second replica makes passes of its own. Less time
// passes than brings the periodic pass, so that cannot cover for a mistake.
func TestTimersMatchTheirSchedulesAfterChurn(t *testing.T) {
	t.Parallel()
	const schedules, changes = 4, 120
	database := testenv.PostgresURL(t)
	w := newWorld(t, setup{database: database, backend: translate.AWS, also: []translate.Backend{translate.GCP}})
	w.register("s0", cron("0 23 * * *"))
	replica := servertest.Start(t, database, func(s *servertest.Server) { s.Config, s.Options, s.Clock = w.Config, w.Options, w.Clock })

	var mu sync.Mutex
	source := rand.New(rand.NewPCG(3, 14))
	pick := func(n int) int {
		mu.Lock()
		defer mu.Unlock()
		return source.IntN(n)
	}
	for _, cloud := range w.clouds {
		cloud.Intercept(func(fakes.Call) fakes.Fault {
			if time.Sleep(time.Duration(pick(20)) * time.Millisecond); pick(10) == 0 {
				return fakes.Denied
			}
			return fakes.None
		})
	}
	var passes sync.WaitGroup
	for i := range changes {
		id, backend := fmt.Sprint("s", pick(schedules)), []translate.Backend{translate.AWS, translate.GCP, translate.Builtin}[pick(3)]
		if pick(5) == 0 {
			w.delete(id)
		} else {
			replica.Put(id, w.spec(cron(fmt.Sprintf("%d 23 * * *", pick(2))), client.Policy{Backend: backend}))
		}
		if i%3 == 0 {
			passes.Go(func() {
				expectAnswer(t, "a pass", replica.Do("POST", "/v1/reconcile", `{"prune": true}`), 200, "backends")
			})
		}
		w.Put("steady", w.spec(cron(fmt.Sprintf("%d 23 * * *", pick(2))), client.Policy{})) // which wakes the planner
		w.Clock.Advance(time.Second)
		time.Sleep(time.Duration(pick(30)) * time.Millisecond)
	}
	passes.Wait()
	for _, cloud := range w.clouds {
		cloud.Intercept(nil)
	}
	w.Clock.Advance(5 * time.Minute)
	defer w.letTimePass()()

	want := map[translate.Backend][]string{}
	for s, err := range w.Client.Schedules(t.Context(), client.ScheduleFilter{}) {
		for _, timer := range w.await(servertest.Must(s, err)(t).ID, client.RegistrationRegistered).Timers {
			if !slices.Contains(want[timer.Backend], timer.Name) {
				want[timer.Backend] = append(want[timer.Backend], timer.Name)
			}
		}
	}
	for backend, cloud := range w.clouds {
		w.awaitTimers(cloud, want[backend]...)
	}
}
