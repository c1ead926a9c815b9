//go:build unix

package integration

import (
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/webhook"
)

// statedDrain is how long docs/operations.md says that a server may take to stop.
const statedDrain = 40 * time.Second

// terminate sends SIGTERM, and returns once the server has begun to stop. exit
// waits for the end, checks that it came in time, and returns the exit code.
func (s *server) terminate(t *testing.T) (exit func() int) {
	t.Helper()
	s.signal(syscall.SIGTERM)
	stopping := s.timeUntilExit()
	testenv.Eventually(t, servertest.Patience, "the server is stopping", func() bool { return strings.Contains(s.output.String(), "stopping") })
	return func() int {
		t.Helper()
		code := s.wait()
		if took := <-stopping; took > statedDrain+3*time.Second {
			t.Errorf("it took %v to stop", took)
		}
		return code
	}
}

// timeUntilExit counts ticks, so that it leaves out any time for which the machine stood still.
func (p *process) timeUntilExit() <-chan time.Duration {
	const tick = 100 * time.Millisecond
	result := make(chan time.Duration, 1)
	go func() {
		for took, ticks := time.Duration(0), time.Tick(tick); ; took += tick {
			select {
			case <-ticks:
			case <-p.exited:
				result <- took
				return
			}
		}
	}()
	return result
}

func (s *server) stopCleanly(t *testing.T) {
	t.Helper()
	if code := s.terminate(t)(); code != 0 {
		t.Fatalf("it exited %d", code)
	}
}

func TestKillDuringABurstLosesNothing(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		const burst, answered, inFlight = 1500, 50, 100
		hub, s := servertest.NewHub(t), serve(t, database)
		release := holdReplies(hub, answered)
		deployBurst(t, s.API, hub, burst)
		hub.Wait(answered + inFlight)
		s.kill()
		release()

		s.start(t)
		waitDistinct(t, hub, burst)
		runs, repeats := waitSucceeded(t, s.API, everyRun), len(hub.Received())-burst
		if runs != burst || repeats < inFlight || repeats > answered+inFlight {
			t.Errorf("%d runs and %d repeats, want %d, and to repeat only what had no recorded reply", runs, repeats, burst)
		}
	})
}

func TestAFrozenReplicaHoldsNothingUpAndRepeatsNothingWhenThawed(t *testing.T) {
	t.Parallel()
	database, hub, ctx := testenv.PostgresURL(t), servertest.NewHub(t), t.Context()
	frozen := serve(t, database, "--max-in-flight", "2")
	release := holdReplies(hub, 0)
	beat := startMetronome(t, frozen.API, hub, 5)
	hub.Wait(2)

	// It freezes with webhooks in flight, with more to send, and holding the schedules' locks.
	conn := servertest.Must(pgx.Connect(ctx, database))(t)
	defer conn.Close(ctx)
	servertest.Must(conn.Exec(ctx, "BEGIN; SELECT 1 FROM schedules ORDER BY id FOR UPDATE"))(t)
	testenv.Eventually(t, servertest.Patience, "the replica waits for the locks", func() bool {
		return servertest.Must(conn.Exec(ctx, "SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"))(t).RowsAffected() > 0
	})
	frozen.signal(syscall.SIGSTOP)
	servertest.Must(conn.Exec(ctx, "COMMIT"))(t)
	release()

	other := serve(t, database)
	repeats := beat.waitUnbroken(other.API)
	if repeats != 2 {
		t.Errorf("%d webhooks were repeats, want the 2 that were in flight", repeats)
	}

	frozen.signal(syscall.SIGCONT)
	other.stopCleanly(t)
	beat.waitOnTime()
	if after := beat.waitUnbroken(frozen.API); after != repeats {
		t.Errorf("the thawed replica repeated %d webhooks", after-repeats)
	}
}

func TestSIGTERMWithABacklogRepeatsNoDelivery(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		const burst, answered, inFlight = 700, 30, 20
		hub, s := servertest.NewHub(t), serve(t, database, "--max-in-flight", "20")
		release := holdReplies(hub, answered)
		deployBurst(t, s.API, hub, burst)
		hub.Wait(answered + inFlight)
		exit := s.terminate(t)
		time.Sleep(500 * time.Millisecond) // in which it must not give up on the replies
		release()
		if code, sent := exit(), len(hub.Received()); code != 0 || sent == burst {
			t.Fatalf("it exited %d after %d webhooks, want 0 and the backlog left for the next start", code, sent)
		}

		s.start(t)
		hub.Wait(burst)
		if strings.Contains(s.output.String(), "their job was cut off") {
			t.Error("the backlog had to be rescued, so it was not put back")
		}
		runs, hooks := waitSucceeded(t, s.API, everyRun), hub.Received()
		if distinct := len(distinctOccurrences(t, hooks)); runs != burst || len(hooks) != burst || distinct != burst {
			t.Errorf("%d runs, and %d webhooks for %d occurrences; want %d of each", runs, len(hooks), distinct, burst)
		}
	})
}

func TestSIGTERMWhileInvocationsArriveKeepsEachThatItAccepted(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		hub, s := servertest.NewHub(t), serve(t, database, "--clock=false")
		release := holdReplies(hub, 10)
		invocations := deployBurst(t, s.API, hub, 1000)
		time.Sleep(time.Until(invocations[0].ScheduledTime))

		next, accepted := make(chan client.Invocation, len(invocations)), make(chan string, len(invocations))
		offer := func(some []client.Invocation) {
			for _, invocation := range some {
				next <- invocation
			}
		}
		offer(invocations[:500]) // and the rest are kept for the drain, however late that begins
		var callers sync.WaitGroup
		for range 4 {
			callers.Go(func() {
				for invocation := range next {
					result, err := s.Invoker.Invoke(t.Context(), invocation)
					if err != nil {
						return
					}
					accepted <- result.RunID
					time.Sleep(20 * time.Millisecond)
				}
			})
		}
		hub.Wait(20)
		exit := s.terminate(t)
		before := len(accepted)
		offer(invocations[500:])
		close(next)
		testenv.Eventually(t, servertest.Patience, "invocations are accepted during the drain", func() bool { return len(accepted) >= before+10 })
		release()
		if code := exit(); code != 0 {
			t.Errorf("it exited %d", code)
		}
		callers.Wait()
		close(accepted)

		s.start(t)
		hub.Wait(len(accepted))
		waitSucceeded(t, s.API, everyRun)
		delivered := map[string]int{}
		for _, hook := range hub.Received() {
			delivered[hook.RunID]++
		}
		for id := range accepted {
			if delivered[id] != 1 {
				t.Errorf("run %q was accepted, and delivered %d times", id, delivered[id])
			}
		}
	})
}

func TestSIGTERMOutwaitsAHubThatHangs(t *testing.T) {
	t.Parallel()
	hub, s := servertest.NewHub(t), serve(t, t.TempDir()+"/cronbridge.db")
	holdReplies(hub, 0)
	s.Put("yearly", manualOnly(hub, "1h"))
	run := servertest.Must(s.Client.RunNow(t.Context(), "yearly", client.ManualRun{}))(t)
	hub.Wait(1)
	time.Sleep(webhook.Timeout / 2) // so that a stall as the attempt ends does not use up the drain
	s.stopCleanly(t)

	s.start(t)
	if run = s.WaitRun(run.ID, "retry"); run.Attempts != 1 || len(hub.Received()) != 1 {
		t.Errorf("after %d webhooks the run is %+v, want its one attempt recorded", len(hub.Received()), run)
	}
}

func TestSIGTERMEndsInTimeWhileTheDatabaseIsCutOff(t *testing.T) {
	t.Parallel()
	hub, link := servertest.NewHub(t), newDatabaseLink(t, testenv.PostgresURL(t))
	s := serve(t, link.url)
	release := holdReplies(hub, 0)
	startMetronome(t, s.API, hub, 1)
	hub.Wait(1)
	link.cut()
	release()
	began := time.Now()
	if code := s.terminate(t)(); code != 1 || !strings.Contains(s.output.String(), "will be sent again") {
		t.Errorf("it exited %d, want 1 and a word about the replies that it could not record", code)
	}
	if took := time.Since(began); took < webhook.Timeout {
		t.Errorf("it gave up after %v, which is less than a hub may take", took)
	}
}
