package runs

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
)

const (
	periodLength    = 30 * time.Minute
	totalsKept      = 8 * 24 * time.Hour
	totalsSaveEvery = 3 * time.Second
)

// totals counts finished runs in memory, to be added to the store's periods now
// and then. If each transaction wrote its own, a burst would queue for one row.
// The price is that a crash leaves its last few seconds out of the charts.
type totals struct {
	mu      sync.Mutex
	unsaved map[store.Instant]*store.Period
}

// count takes in runs whose end has been committed.
func (t *totals) count(finished []*store.Run) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, run := range finished {
		p := store.Period{Start: store.At(run.At.Time().Truncate(periodLength))}
		late := max(0, int64(run.FiredAt-run.At))
		switch run.State {
		case client.RunSucceeded:
			p.Succeeded, p.LateMS, p.WorstLateMS = 1, late, late
		case client.RunFailed:
			p.Failed, p.LateMS, p.WorstLateMS = 1, late, late
		case client.RunSkipped:
			p.Skipped = 1
		default:
			continue
		}
		t.add(p)
	}
}

// add needs the lock to be held.
func (t *totals) add(p store.Period) {
	if t.unsaved == nil {
		t.unsaved = map[store.Instant]*store.Period{}
	}
	if t.unsaved[p.Start] == nil {
		t.unsaved[p.Start] = &store.Period{Start: p.Start}
	}
	t.unsaved[p.Start].Add(p)
}

// save adds what has been counted to the store, or keeps it for the next time.
func (t *totals) save(ctx context.Context, to *store.Store) error {
	t.mu.Lock()
	periods := slices.Collect(maps.Values(t.unsaved))
	t.unsaved = nil
	t.mu.Unlock()
	if len(periods) == 0 {
		return nil
	}
	err := to.AddToPeriods(ctx, periods, totalsKept)
	if err != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		for _, p := range periods {
			t.add(*p)
		}
	}
	return err
}

func (s *Service) saveTotals(ctx context.Context) (time.Duration, error) {
	return totalsSaveEvery, s.totals.save(ctx, s.store)
}

// saveLastTotals is for shutdown, when ctx has ended and the last replies are in.
func (s *Service) saveLastTotals(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if err := s.totals.save(ctx, s.store); err != nil {
		s.cfg.Log.Warn("the last runs are left out of the overview", "error", err)
	}
}
