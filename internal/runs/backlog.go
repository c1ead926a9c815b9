package runs

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
)

// backlog is the last count of the runs that could be sent now. A small one is
// cheap to count for every request; a large one is remembered for a while.
type backlog struct {
	mu    sync.Mutex
	count int64
	until time.Time
}

// checkBacklog refuses new work while delivery is too far behind.
func (s *Service) checkBacklog(ctx context.Context, invocations []client.Invocation) error {
	count, err := s.countBacklog(ctx)
	if err != nil || count <= s.cfg.MaxBacklog {
		return err
	}
	return s.Shed(ctx, invocations, Refuse(client.CodeBacklogFull,
		"more than %d runs are waiting to be sent: try again as Retry-After says, or raise --max-backlog", s.cfg.MaxBacklog).After(time.Second))
}

// Shed returns the refusal, unless every invocation is a duplicate. Those cost
// little, and their callers should be told to stop.
func (s *Service) Shed(ctx context.Context, invocations []client.Invocation, refusal *Refusal) error {
	ids := make([]string, 0, len(invocations))
	var ticks []store.TickKey
	for _, invocation := range invocations {
		if invocation.Timer != "" {
			ticks = append(ticks, tickKey(invocation))
		} else {
			ids = append(ids, s.runID(invocation.ScheduleID, store.At(invocation.ScheduledTime)))
		}
	}
	repeats, err := s.allRecorded(ctx, ticks)
	if err != nil {
		return err
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	recorded, err := s.store.RecordedRuns(ctx, ids)
	if err != nil || repeats && len(recorded) == len(ids) {
		return err
	}
	s.metrics.refusals.WithLabelValues(string(refusal.Code)).Inc()
	return refusal
}

func (s *Service) countBacklog(ctx context.Context) (int64, error) {
	const worthRemembering, shareOfTime = 1000, 50
	b := &s.backlog
	b.mu.Lock()
	count, fresh := b.count, time.Now().Before(b.until)
	b.mu.Unlock()
	if fresh {
		return count, nil
	}
	began := time.Now()
	count, err := s.store.Backlog(ctx, s.cfg.MaxBacklog+1)
	if err == nil && count >= worthRemembering {
		b.mu.Lock()
		b.count, b.until = count, time.Now().Add(min(shareOfTime*time.Since(began), time.Second))
		b.mu.Unlock()
	}
	return count, err
}

// measureBacklog is the gauge's value, which is unknown while the database is away.
func (s *Service) measureBacklog() float64 {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	count, err := s.countBacklog(ctx)
	if err != nil {
		return math.NaN()
	}
	return float64(count)
}
