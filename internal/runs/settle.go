package runs

import (
	"fmt"
	"slices"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/idempotency"
	"github.com/cronbridge/cronbridge/internal/store"
)

// maxCatchUp is how many overdue occurrences run under catch_up: all. They are the newest.
const maxCatchUp = 1000

// settleDue settles what is due before a schedule is changed.
func (l *ledger) settleDue(e *entry) {
	if e.State == client.StateActive && e.NextAt <= l.now {
		l.settle(e, l.now, client.SourceBuiltin)
	}
}

// settle gives each occurrence from the cursor up to a tick a run or a recorded
// reason, moves the cursor, and returns the rows that it added, oldest first. Its
// time and memory do not grow with the length of an outage.
func (l *ledger) settle(e *entry, tick store.Instant, source client.Source) []*store.Run {
	if e.ServerUntil != 0 { // a device has all that is not settled
		return nil
	}
	onTimeFrom := l.now.Add(-l.service.allowance(e.Home))
	until := tick
	if tick < onTimeFrom {
		until = l.now
	}
	onTime, overdue, newestMissed := e.sort(until, onTimeFrom)

	if source == client.SourceBackstop {
		e.BackstopAt = l.now
	}
	first := len(l.added)
	if newestMissed != 0 {
		l.recordMissed(e, newestMissed, source)
	}
	if len(overdue)+len(onTime) > 0 {
		l.admit(e, overdue, onTime, source)
	}
	l.advance(e, until)
	return l.added[first:]
}

// sort walks back from until to the cursor. It returns the occurrences that are
// to run, oldest first, and the newest one that is not to, if there is one.
func (e *entry) sort(until, onTimeFrom store.Instant) (onTime, overdue []store.Instant, newestMissed store.Instant) {
	for at := e.before(until + 1); at > e.Cursor; at = e.before(at) {
		if at >= onTimeFrom {
			onTime = append(onTime, at)
		} else if e.policy.catchesUp(onTimeFrom.Sub(at), len(onTime), len(overdue)) {
			overdue = append(overdue, at)
		} else {
			newestMissed = at
			break
		}
	}
	slices.Reverse(onTime)
	slices.Reverse(overdue)
	return onTime, overdue, newestMissed
}

// before returns the last occurrence before an instant, or zero.
func (e *entry) before(at store.Instant) store.Instant {
	if previous, ok := e.timing.Prev(at.Time()); ok {
		return store.At(previous)
	}
	return 0
}

// catchesUp reports whether an overdue occurrence runs, given the newer ones that are settled with it.
func (p *policy) catchesUp(overdueBy time.Duration, newerOnTime, newerOverdue int) bool {
	newest := newerOnTime+newerOverdue == 0
	switch p.CatchUp {
	case client.CatchUpAll:
		return newerOverdue < maxCatchUp
	case client.CatchUpLatest:
		return newest
	default:
		return newest && overdueBy <= p.grace
	}
}

// recordMissed adds one row for every occurrence from the cursor up to last.
func (l *ledger) recordMissed(e *entry, last store.Instant, source client.Source) {
	first, _ := e.timing.Next(e.Cursor.Time())
	missed := &client.Missed{From: first.UTC(), To: last.Time(), Count: e.timing.Count(e.Cursor.Time(), last.Time())}
	message := fmt.Sprintf("%d occurrences were overdue, and catch_up is %s", missed.Count, e.policy.CatchUp)
	if missed.Count == 1 {
		message = fmt.Sprintf("it was %s late, and catch_up is %s", l.now.Sub(last).Round(time.Second), e.policy.CatchUp)
	}
	run := l.addOccurrence(e, last, source)
	run.Detail = encode(detail{Missed: missed})
	l.finish(e, run, client.RunSkipped, client.ReasonMissed, message)
}

func (l *ledger) addOccurrence(e *entry, at store.Instant, source client.Source) *store.Run {
	return l.addRun(e, l.service.runID(e.ID, at), at, source)
}

// addRun adds a run that has yet to be started, queued or finished.
func (l *ledger) addRun(e *entry, id string, at store.Instant, source client.Source) *store.Run {
	run := l.tx.AddRun(store.Run{
		ID: id, ScheduleID: e.ID, Revision: e.Revision, Group: e.Group, Origin: e.Origin,
		At: at, Source: source, State: client.RunPending,
	})
	l.added = append(l.added, run)
	return run
}

func (s *Service) runID(scheduleID string, at store.Instant) string {
	return idempotency.RunID(s.cfg.Namespace, scheduleID, at.Time())
}
