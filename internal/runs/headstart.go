package runs

import (
	"time"

	"github.com/cronbridge/cronbridge/internal/store"
)

// headStart is how long before an occurrence the gate may begin its work, so that
// only the commit is left for the instant itself.
const headStart = 40 * time.Millisecond

// runAhead moves the ledger on to an instant that is about to come, if every tick
// is for that instant and every schedule is idle. They stay locked until then,
// which would keep a run that ends in time from saying so.
func (l *ledger) runAhead(ticks []*tick) {
	at := store.At(ticks[0].ScheduledTime)
	if at <= l.now || at > l.now.Add(headStart) {
		return
	}
	for _, t := range ticks {
		if e := l.entries[t.ScheduleID]; e == nil || e.NextAt != at || store.At(t.ScheduledTime) != at || !e.idle() {
			return
		}
	}
	l.now = at
	l.tx.CommitNoSoonerThan(at, headStart)
}
