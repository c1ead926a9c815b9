package runs

import (
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/translate"
)

func TestUnreadableRowLeavesOthersTheirTimers(t *testing.T) {
	t.Parallel()
	s := &Service{
		cfg:     Config{Remotes: []providers.Info{{Backend: translate.AWS}}},
		timings: newMemo(readTiming), policies: newMemo(readPolicy),
	}
	plan := func(policy string) backendPlan {
		e := &entry{Schedule: &store.Schedule{Timing: `{"expression":"0 9 * * *","timezone":"UTC"}`, Policy: policy}}
		e.timing, e.policy, _ = s.read(e.Schedule)
		return s.planOn(translate.AWS, e.timing, store.At(time.Date(2027, 1, 4, 8, 0, 0, 0, time.UTC)))
	}
	plan(`{"overlap":"from a newer version"}`)
	timers := plan(`{}`).timers
	if len(timers) != 1 {
		t.Fatalf("got %d timers, want 1", len(timers))
	}
	if got, want := timers[0].Expression, "cron(0 9 * * ? *)"; got != want {
		t.Errorf("got the timer %s, want %s", got, want)
	}
}
