package runs

import (
	"context"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
)

const (
	wakesPerBatch = 1000

	// wakePoll is how soon a wait is noticed that another replica began.
	wakePoll = 250 * time.Millisecond

	// maxPostponement is how long a run may go on meeting 429s.
	maxPostponement = 24 * time.Hour
)

// wake moves on a batch of runs whose wait is over, and returns how long until there may be more.
func (s *Service) wake(ctx context.Context) (time.Duration, error) {
	first, err := s.store.FirstWake(ctx)
	if err != nil || first == 0 {
		return wakePoll, err
	}
	now, err := s.store.Now(ctx)
	if err != nil || first > now {
		return min(first.Sub(now), wakePoll), err
	}
	refs, err := s.store.Awake(ctx, now, wakesPerBatch)
	if err != nil {
		return 0, err
	}
	return 0, s.editRuns(ctx, refs, func(_ context.Context, l *ledger, e *entry, run *store.Run) error {
		l.wake(e, run)
		return nil
	})
}

func (l *ledger) wake(e *entry, run *store.Run) {
	switch {
	case run.WakeAt == 0 || run.WakeAt > l.now: // someone else got there first
	case run.Wait == store.WaitQueue && e.policy.Overlap == client.OverlapSkip:
		l.skip(e, run)
	case run.Wait == store.WaitQueue: // overlap has been changed since, so it keeps its turn
		run.WakeAt = 0
	case run.Wait == store.WaitReport:
		l.finish(e, run, client.RunFailed, client.ReasonTimeout, "the hub sent no report or heartbeat within run_timeout")
	case run.Wait == store.WaitRateLimit && l.now.Sub(run.FiredAt) >= maxPostponement:
		l.finish(e, run, client.RunSkipped, client.ReasonExpired, "the target was still answering 429 after 24 hours")
	default:
		l.send(e, run)
	}
}
