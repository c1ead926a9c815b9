package runs

import (
	"time"

	"github.com/cronbridge/cronbridge/internal/store"
)

// headStart is how long before an occurrence the gate may begin its work, so that
// only the commit is left for the instant itself. The schedules stay locked until
// then, so nobody can tell it from a transaction that took no time.
const headStart = 40 * time.Millisecond

// runAhead moves the ledger on to the time of a tick that is about to come, if
// there is one. Occurrences are whole seconds, so no two times are that close.
func (l *ledger) runAhead(ticks []*tick) {
	for _, t := range ticks {
		e, at := l.entries[t.ScheduleID], store.At(t.ScheduledTime)
		if e != nil && at == e.NextAt && at > l.now && at <= l.now.Add(headStart) && e.idle() {
			l.now, l.ahead = at, true
			l.tx.CommitNoSoonerThan(at, headStart)
			return
		}
	}
}

// earlyBy returns how long after the ledger's commit an occurrence may be settled,
// or 0 for at once. A busy schedule gets no head start, since its run may yet finish in time.
func (l *ledger) earlyBy(e *entry, at store.Instant) time.Duration {
	if l.ahead && at == l.now && !e.idle() {
		return time.Millisecond
	}
	return max(at.Sub(l.now), 0)
}
