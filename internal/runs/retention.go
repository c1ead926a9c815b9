package runs

import (
	"context"
	"time"

	"github.com/cronbridge/cronbridge/internal/store"
)

const (
	prunedPerBatch = 500
	pruneInterval  = time.Minute
)

// prune deletes one batch of each kind of row that is past keeping, and returns
// how long until the next. It never touches a schedule's cursor, which is what
// keeps an occurrence from running twice.
func (s *Service) prune(ctx context.Context) (time.Duration, error) {
	began := time.Now()
	now, err := s.store.Now(ctx)
	if err != nil {
		return 0, err
	}
	most, err := s.store.PruneKeys(ctx, now, prunedPerBatch)
	if err != nil {
		return 0, err
	}
	idle := pruneInterval
	if s.cfg.Retention > 0 {
		idle = min(idle, s.cfg.Retention)
		for _, prune := range []func(context.Context, store.Instant, int) (int, error){
			s.store.PruneRuns, s.store.PrunePastStates, s.store.PruneAssignments, s.store.PruneDefinitions, s.store.PruneDeleted,
		} {
			found, err := prune(ctx, now.Add(-s.cfg.Retention), prunedPerBatch)
			if err != nil {
				return 0, err
			}
			most = max(most, found)
		}
	}
	if most < prunedPerBatch {
		return idle, nil
	}
	return 2 * time.Since(began), nil // which leaves most of the database's time to runs
}
