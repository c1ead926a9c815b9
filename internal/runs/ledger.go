package runs

import (
	"context"
	"errors"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/schedule"
)

// ledger is one transaction's view of some locked schedules. The rules edit its
// rows in memory, and it reads and writes them in sets, so a transaction makes
// the same few round trips for a thousand schedules as for one.
type ledger struct {
	service *Service
	tx      *store.Tx
	now     store.Instant
	entries map[string]*entry
	ordered []*entry

	ready []*store.Run // to be given a job

	// What happened, to be counted and logged once it is committed.
	added, finished []*store.Run
	disabled        []*entry
	misplaced       []*entry // that cannot go where they were asked to
	newWaits        bool
	unplanned       bool
}

// entry is a locked schedule.
type entry struct {
	*store.Schedule
	timing *schedule.Schedule
	policy *policy

	postponed *store.Run    // its only going run, if that waits after a 429
	halt      client.Reason // if set, its waiting runs are cancelled for this reason
	foundIdle bool          // it had no run going when this ledger settled it, so any that it has are from the same settling
}

// transact locks some schedules and commits what work does to them. work may be
// called again if it loses a race, so it must set all of its results each time.
func (s *Service) transact(ctx context.Context, ids []string, work func(context.Context, *ledger) error) error {
	return s.transactOn(ctx, func(context.Context, *store.Tx) ([]string, error) { return ids, nil }, work)
}

// transactOn is transact for schedules that are chosen inside the transaction.
func (s *Service) transactOn(ctx context.Context, choose func(context.Context, *store.Tx) ([]string, error), work func(context.Context, *ledger) error) error {
	var l *ledger
	err := s.store.Update(ctx, func(ctx context.Context, tx *store.Tx) error {
		ids, err := choose(ctx, tx)
		if err != nil {
			return err
		}
		l = &ledger{service: s, tx: tx, entries: make(map[string]*entry, len(ids))}
		if err := l.open(ctx, ids); err != nil {
			return err
		}
		if err := work(ctx, l); err != nil {
			return err
		}
		return l.close(ctx)
	})
	if err == nil {
		s.committed(l)
	}
	return err
}

// open reads the time only once it has the locks, for which it may have waited.
func (l *ledger) open(ctx context.Context, ids []string) error {
	rows, err := l.tx.LockSchedules(ctx, ids)
	if err != nil {
		return err
	}
	if l.now, err = l.tx.Now(ctx); err != nil {
		return err
	}
	for _, row := range rows {
		e := &entry{Schedule: row}
		var unreadable error
		if e.timing, e.policy, unreadable = l.service.read(row); unreadable != nil {
			l.disable(e, "this server cannot read it ("+unreadable.Error()+"): save it again, and resume it")
		}
		l.add(e)
	}
	return l.findPostponed(ctx)
}

// read parses a row. If it cannot, it says why and returns a timing with nothing
// left to run, so that one bad row holds up no other in its batch.
func (s *Service) read(row *store.Schedule) (*schedule.Schedule, *policy, error) {
	timing, timingErr := s.timings.get(row.Timing)
	p, policyErr := s.policies.get(row.Policy)
	err := errors.Join(timingErr, policyErr)
	if err != nil {
		timing, _ = schedule.Parse(schedule.Timing{RunAt: "2000-01-01T00:00:00Z"}, schedule.Defaults{})
		p = checkPolicy(client.Policy{}, nil, new(findings))
	}
	return timing, p, err
}

func (l *ledger) add(e *entry) {
	l.entries[e.ID] = e
	l.ordered = append(l.ordered, e)
}

// schedule returns a locked schedule, or nil if there is none or it was deleted.
func (l *ledger) schedule(id string) *entry {
	if e := l.entries[id]; e != nil && e.State != store.StateDeleted {
		return e
	}
	return nil
}

// ids lists the locked schedules that meet a condition.
func (l *ledger) ids(meets func(*entry) bool) []string {
	var ids []string
	for _, e := range l.ordered {
		if meets(e) {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

// definitions returns the stored definition of each locked schedule, by id.
func (l *ledger) definitions(ctx context.Context) (map[string]*store.Definition, error) {
	return l.tx.CurrentDefinitions(ctx, l.ids(func(e *entry) bool { return e.State != store.StateDeleted }))
}

// close does what follows from the work: it cancels the waits of schedules that
// were stopped, moves queues on, and gives a job to every run that can be sent.
func (l *ledger) close(ctx context.Context) error {
	if err := l.recallRemoved(ctx); err != nil {
		return err
	}
	if err := l.cancelHalted(ctx); err != nil {
		return err
	}
	if err := l.releaseQueues(ctx); err != nil {
		return err
	}
	if err := l.raiseNotices(ctx); err != nil {
		return err
	}
	return l.dispatch(ctx)
}

// flush writes the runs so far, for a query that must see them.
func (l *ledger) flush(ctx context.Context) error {
	if err := l.dispatch(ctx); err != nil {
		return err
	}
	return l.tx.FlushRuns(ctx)
}
