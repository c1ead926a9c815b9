// Package schedule turns a timing, as its author wrote it, into the instants at
// which it runs: cron expressions, intervals and one-time dates, in any IANA
// zone, with active windows and a choice of what to do when the clocks change.
//
// [Parse] gives a [Schedule] or says what to correct. The package is pure: it
// never reads the clock or the host's zone, so the instant is always an argument.
package schedule

import (
	"slices"
	"time"
)

// Schedule is a set of occurrences, each on a whole second. It is immutable
// and safe for concurrent use.
type Schedule struct {
	timing     Timing
	zone       *zone
	rule       rule
	window     window
	start, end int64 // occurrences lie in [start, end)
}

// A rule finds occurrences among the Unix times in [from, to), leaving out
// those at which the schedule's window is closed.
type rule interface {
	first(s *Schedule, from, to int64) (int64, bool)
	last(s *Schedule, from, to int64) (int64, bool)
	count(s *Schedule, from, to int64) int64
}

// Lengths of time, and instants, in seconds.
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	week   = 7 * day
	year   = 366 * day

	// searchLimit ends a search that finds nothing. The rarest date that comes
	// at all, 29 February on a given weekday, is never more than 40 years away.
	searchLimit = 50 * year

	// Between these, every zone's year has the four digits that RFC 3339 allows.
	earliest = -62135510400 // 0001-01-02
	latest   = 253402214400 // 9999-12-31
)

// Timing returns the timing with its zone and anchor filled in. Parsing it
// again gives the same schedule, whatever the defaults.
func (s *Schedule) Timing() Timing {
	return s.timing.clone()
}

// Location returns the schedule's zone.
func (s *Schedule) Location() *time.Location {
	return s.zone.location
}

// Next returns the first occurrence strictly after an instant, in the
// schedule's zone. It reports false if there is none.
func (s *Schedule) Next(after time.Time) (time.Time, bool) {
	from := max(after.Unix()+1, s.start)
	if from >= s.end {
		return time.Time{}, false
	}
	return s.found(s.rule.first(s, from, s.end))
}

// Prev returns the last occurrence strictly before an instant, in the
// schedule's zone. It reports false if there is none.
func (s *Schedule) Prev(before time.Time) (time.Time, bool) {
	to := min(ceilSecond(before), s.end)
	if to <= s.start {
		return time.Time{}, false
	}
	return s.found(s.rule.last(s, s.start, to))
}

// Count returns the number of occurrences in (after, until]. Its cost follows
// the number of days between the two, not the number of occurrences.
func (s *Schedule) Count(after, until time.Time) int64 {
	from, to := max(after.Unix()+1, s.start), min(until.Unix()+1, s.end)
	if from >= to {
		return 0
	}
	return s.rule.count(s, from, to)
}

// Once returns the instant of a one-time schedule.
func (s *Schedule) Once() (time.Time, bool) {
	at, ok := s.rule.(once)
	return s.found(int64(at), ok)
}

// Interval returns the period of an interval schedule, and its anchor.
func (s *Schedule) Interval() (period time.Duration, anchor time.Time, ok bool) {
	i, ok := s.rule.(interval)
	if !ok {
		return 0, time.Time{}, false
	}
	return time.Duration(i.period) * time.Second, s.local(i.anchor), true
}

// Cron returns what a schedule's cron expression selects.
func (s *Schedule) Cron() (Cron, bool) {
	c, ok := s.rule.(*cronRule)
	if !ok {
		return Cron{}, false
	}
	return c.Cron, true
}

// Equal reports whether two schedules have the same zone, window and bounds,
// and rules that select the same times, however each was spelled.
func (s *Schedule) Equal(other *Schedule) bool {
	if s == nil || other == nil {
		return s == other
	}
	if s.zone != other.zone || s.window != other.window || s.start != other.start || s.end != other.end {
		return false
	}
	a, aIsCron := s.rule.(*cronRule)
	b, bIsCron := other.rule.(*cronRule)
	if !aIsCron || !bIsCron {
		return s.rule == other.rule
	}
	samePolicy := a.skipGap == b.skipGap && a.repeatTwice == b.repeatTwice
	return a.equal(&b.Cron) && (samePolicy || s.zone.fixed)
}

func (s *Schedule) found(at int64, ok bool) (time.Time, bool) {
	if !ok {
		return time.Time{}, false
	}
	return s.local(at), true
}

func (s *Schedule) local(at int64) time.Time {
	return time.Unix(at, 0).In(s.zone.location)
}

func (t Timing) clone() Timing {
	if t.ScheduledFor != nil {
		t.ScheduledFor = new(*t.ScheduledFor)
	}
	if t.DST != nil {
		t.DST = new(*t.DST)
	}
	if t.ActiveWindow != nil {
		t.ActiveWindow = new(*t.ActiveWindow)
		t.ActiveWindow.Days = slices.Clone(t.ActiveWindow.Days)
	}
	return t
}

func ceilSecond(t time.Time) int64 {
	if t.Nanosecond() > 0 {
		return t.Unix() + 1
	}
	return t.Unix()
}

// mod is the remainder that is never negative.
func mod(a, b int64) int64 {
	r := a % b
	if r < 0 {
		r += b
	}
	return r
}

// A wall time is a reading of a zone's clock, held as the Unix time at which
// UTC's clock reads the same. Wall times have no gaps and no repeats.

func midnightOf(wall int64) int64 {
	return wall - mod(wall, day)
}

func weekdayOf(wall int64) int {
	return int(mod(wall+int64(time.Thursday)*day, week) / day)
}

func calendarOf(wall int64) time.Time {
	return time.Unix(wall, 0).UTC()
}
