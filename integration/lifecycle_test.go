package integration

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/internal/testenv"
)

func TestACallbackRunHoldsItsScheduleUntilTheHubReports(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		hub, s := servertest.NewHub(t), serve(t, database)
		spec := everySecond(hub.Target())
		spec.Completion = client.CompletionCallback
		s.Put("slow", spec)

		first := s.WaitRun(hub.Wait(1)[0].RunID, "running")
		var skipped []client.Run
		testenv.Eventually(t, servertest.Patience, "three occurrences overlap", func() bool {
			skipped = slices.DeleteFunc(s.Runs("slow"), func(run client.Run) bool { return run.Reason != client.ReasonOverlap })
			return len(skipped) >= 3
		})
		if sent := len(hub.Received()); sent != 1 {
			t.Fatalf("%d runs were sent while the first was going", sent)
		}
		if e := servertest.Must(s.Client.Explain(t.Context(), "slow", skipped[0].ScheduledTime))(t); !strings.Contains(e.Explanation, "an earlier run was still going") {
			t.Errorf("the explanation is %q", e.Explanation)
		}
		servertest.Must(s.Client.Complete(t.Context(), first.ID, client.Report{Outcome: client.RunSucceeded}))(t)
		if next := hub.Wait(2)[1]; next.RunID == first.ID || next.LastSucceededTime == nil || !next.LastSucceededTime.Equal(first.ScheduledTime) {
			t.Errorf("after %+v came %s", first, next.Body)
		}
	})
}

func TestThreeFailuresDisableAScheduleAndItsNeighbourGoesOn(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		broken, healthy, operator := servertest.NewHub(t), servertest.NewHub(t), servertest.NewHub(t)
		broken.AnswerStatus(http.StatusBadRequest, "")
		s := serve(t, database, "--failure-limit", "3", "--notify-url", operator.URL)
		servertest.Must(s.Client.Deploy(t.Context(), "workflow", map[string]client.Spec{
			"broken": everySecond(broken.Target()), "healthy": everySecond(healthy.Target()),
		}, client.DeployOptions{}))(t)

		testenv.Eventually(t, servertest.Patience, "the operator hears that it is disabled", func() bool {
			return slices.ContainsFunc(operator.Received(), func(hook servertest.Webhook) bool {
				var notice struct{ Kind string }
				return json.Unmarshal(hook.Body, &notice) == nil && notice.Kind == "disabled"
			})
		})
		healthy.Wait(len(healthy.Received()) + 2)
		if got, sent := s.Get("broken"), len(broken.Received()); got.State != client.StateDisabled || got.ConsecutiveFailures != 3 || sent != 3 {
			t.Errorf("it is %s with %d failures, after %d webhooks", got.State, got.ConsecutiveFailures, sent)
		}
	})
}

func TestRetentionPrunesFinishedRuns(t *testing.T) {
	t.Parallel()
	hub, s := servertest.NewHub(t), serve(t, filepath.Join(t.TempDir(), "cronbridge.db"), "--retention", "1s")
	at := s.putSoon("brief", hub.Target())
	hub.Wait(1)
	testenv.Eventually(t, servertest.Patience, "the run is pruned", func() bool { return len(s.Runs("brief")) == 0 })
	if again := s.Invoke("brief", at); again.Outcome != client.OutcomeDuplicate {
		t.Errorf("a second tick gave %+v", again)
	}
}

func TestBadLifecycleFlagsAreRefusedWithoutQuotingTheURL(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{
		"--retention=soon", "--retention=-1h", "--retention=10ms",
		"--notify-url=hooks/hunter2", "--notify-url=http://127.0.0.1:1/hunter2", "--notify-url=http://me:hunter2@127.0.0.1:1",
	} {
		p := start(t, secrets(), "serve", "--listen", "127.0.0.1:0", flag)
		name, _, _ := strings.Cut(flag, "=")
		if code, said := p.wait(), p.output.String(); code == 0 || !strings.Contains(said, name) || strings.Contains(said, "hunter2") {
			t.Errorf("with %s it exited with %d, and said: %s", flag, code, said)
		}
	}
}
