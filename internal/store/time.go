package store

import (
	"sync/atomic"
	"time"
)

// reading is what the database's clock showed at some moment of this process's.
type reading struct {
	shown Instant
	taken time.Time // only its monotonic part counts
}

// lastReading is shared by a store and its transactions.
type lastReading struct {
	atomic.Pointer[reading]
}

// note keeps a reading, unless it took so long that its moment is in doubt.
func (l *lastReading) note(shown Instant, asked time.Time) {
	if now := time.Now(); now.Sub(asked) < time.Second || l.Load() == nil {
		l.Store(&reading{shown, now})
	}
}

// Time is [Reader.Now] without a query: on PostgreSQL it counts on from the last
// reading. Signatures go by it, since a hub refuses one from a clock that is wrong.
func (s *Store) Time() time.Time {
	if s.clock != nil {
		return s.clock()
	}
	last := s.heard.Load()
	return last.shown.Time().Add(time.Since(last.taken))
}
