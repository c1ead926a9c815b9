package runs

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
)

const (
	ticksPerBatch = 1000

	// runsPerSettling ends a transaction early, since one tick can catch up a thousand runs.
	runsPerSettling = 5000

	maxEarly     = time.Minute     // a tick that is earlier than this is ignored
	maxEarlyWait = 2 * time.Second // one that is only this early is held until its time
)

// tick is an invocation at the gate, and its result.
type tick struct {
	client.Invocation
	result client.Result
	early  time.Duration // how long until a deferred tick's time
}

// Invoke passes invocations through the gate, and returns a result for each. If
// some are deferred, it also returns how long until the first of those is due.
func (s *Service) Invoke(ctx context.Context, invocations []client.Invocation) ([]client.Result, time.Duration, error) {
	if err := s.checkBacklog(ctx, invocations); err != nil {
		return nil, 0, err
	}
	ticks := make([]*tick, len(invocations))
	for i, invocation := range invocations {
		ticks[i] = &tick{Invocation: invocation}
	}
	if err := s.judge(ctx, ticks); err != nil {
		return nil, 0, err
	}
	if err := s.holdEarly(ctx, ticks); err != nil {
		return nil, 0, err
	}
	results := make([]client.Result, len(ticks))
	var soonest time.Duration
	for i, t := range ticks {
		results[i] = t.result
		s.metrics.invocations.WithLabelValues(string(t.result.Outcome)).Inc()
		if t.early > 0 && (soonest == 0 || t.early < soonest) {
			soonest = t.early
		}
	}
	return results, soonest, nil
}

// holdEarly waits for the ticks that are only just early, as from a scheduler
// whose clock is a little ahead, and passes each through the gate at its time.
func (s *Service) holdEarly(ctx context.Context, ticks []*tick) error {
	held := map[time.Duration][]*tick{}
	var waits []time.Duration
	for _, t := range ticks {
		if t.early > 0 && t.early <= maxEarlyWait {
			held[t.early], waits = append(held[t.early], t), append(waits, t.early)
		}
	}
	slices.Sort(waits)
	began := time.Now()
	for _, wait := range slices.Compact(waits) {
		select {
		case <-time.After(wait - time.Since(began)):
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := s.judge(ctx, held[wait]); err != nil {
			return err
		}
	}
	return nil
}

// gateBatch judges many callers' ticks, in as few transactions as it can.
func (s *Service) gateBatch(ctx context.Context, requests [][]*tick) error {
	trustClock := true
	for ticks := slices.Concat(requests...); len(ticks) > 0; {
		if len(ticks) >= ticksPerBatch {
			s.fullBatchAt.Store(new(time.Now()))
		}
		ids := make([]string, len(ticks))
		for i, t := range ticks {
			ids[i] = t.ScheduleID
		}
		s.recordRepliesOf(ids)
		var judged int
		err := s.transact(ctx, ids, func(ctx context.Context, l *ledger) (err error) {
			if trustClock {
				l.runAhead(ticks)
			}
			judged, err = l.gate(ctx, ticks)
			return err
		})
		switch {
		case errors.Is(err, store.ErrClockStalled):
			trustClock = false
		case err != nil:
			return err
		default:
			ticks = ticks[judged:]
		}
	}
	return nil
}

// gate judges ticks in order, and returns how many it got through.
func (l *ledger) gate(ctx context.Context, ticks []*tick) (int, error) {
	recorded, err := l.recorded(ctx, ticks)
	if err != nil {
		return 0, err
	}
	for i, t := range ticks {
		if len(l.added) >= runsPerSettling {
			return i, nil
		}
		t.early = 0
		e, at := l.entries[t.ScheduleID], store.At(t.ScheduledTime)
		if e != nil && at <= e.Cursor && t.ScheduledTime.Nanosecond() == 0 {
			if id := l.service.runID(e.ID, at); recorded[id] {
				t.result = client.Result{Outcome: client.OutcomeDuplicate, RunID: id}
				continue
			}
		}
		switch reason := l.ignores(e, t.ScheduledTime); {
		case reason != "":
			t.result = client.Result{Outcome: client.OutcomeIgnored, Reason: reason}
		case at <= e.Cursor:
			if t.result, err = l.settledAlready(ctx, e, at); err != nil {
				return 0, err
			}
		case at > l.now:
			t.result, t.early = client.Result{Outcome: client.OutcomeDeferred, Reason: client.ReasonTooEarly}, at.Sub(l.now)
		default:
			runs := l.settle(e, at, t.Source)
			for _, run := range runs {
				recorded[run.ID] = true
			}
			t.result = resultOf(runs, at)
		}
	}
	return len(ticks), nil
}

// recorded returns the ids of the runs that some ticks have made already.
func (l *ledger) recorded(ctx context.Context, ticks []*tick) (map[string]bool, error) {
	var candidates []string
	for _, t := range ticks {
		if e, at := l.entries[t.ScheduleID], store.At(t.ScheduledTime); e != nil && at <= e.Cursor {
			candidates = append(candidates, l.service.runID(e.ID, at))
		}
	}
	recorded := make(map[string]bool, len(ticks))
	if len(candidates) == 0 {
		return recorded, nil
	}
	ids, err := l.tx.RecordedRuns(ctx, candidates)
	for _, id := range ids {
		recorded[id] = true
	}
	return recorded, err
}

// ignores returns why a tick must leave no trace, or "".
func (l *ledger) ignores(e *entry, scheduled time.Time) client.Reason {
	switch at := store.At(scheduled); {
	case e == nil:
		return client.ReasonUnknownSchedule
	case e.State != client.StateActive:
		return client.Reason(e.State)
	case e.ServerUntil != 0 && at >= e.ServerUntil:
		return client.ReasonOnDevice
	case at <= e.ActiveSince:
		return client.ReasonBeforeActive
	case at > l.now.Add(maxEarly):
		return client.ReasonTooEarly
	case scheduled.Nanosecond() != 0:
		return client.ReasonNoOccurrence
	case at != e.NextAt && e.before(at+1) != at:
		return client.ReasonNoOccurrence
	}
	return ""
}

// settledAlready answers for an occurrence that is behind the cursor and has no
// row of its own: it is inside a missed stretch, or its row has been pruned.
func (l *ledger) settledAlready(ctx context.Context, e *entry, at store.Instant) (client.Result, error) {
	result := client.Result{Outcome: client.OutcomeDuplicate, RunID: l.service.runID(e.ID, at)}
	if err := l.flush(ctx); err != nil {
		return result, err
	}
	run, err := l.tx.FirstRunFrom(ctx, e.ID, at)
	if run != nil && covers(run, at) {
		result.RunID = run.ID
	}
	return result, err
}

// covers reports whether a row is the record of an occurrence.
func covers(run *store.Run, at store.Instant) bool {
	if run.Reason != client.ReasonMissed || run.At <= at {
		return run.At == at
	}
	d, err := decode[detail](run.Detail)
	return err == nil && d.Missed != nil && store.At(d.Missed.From) <= at
}

// resultOf says what became of one occurrence among those just settled.
func resultOf(settled []*store.Run, at store.Instant) client.Result {
	i := slices.IndexFunc(settled, func(run *store.Run) bool { return covers(run, at) })
	switch {
	case i < 0: // the zone's rules have changed since the occurrence was worked out
		return client.Result{Outcome: client.OutcomeIgnored, Reason: client.ReasonNoOccurrence}
	case settled[i].State == client.RunSkipped:
		return client.Result{Outcome: client.OutcomeSkipped, RunID: settled[i].ID, Reason: settled[i].Reason}
	}
	return client.Result{Outcome: client.OutcomeAccepted, RunID: settled[i].ID}
}
