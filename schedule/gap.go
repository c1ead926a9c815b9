package schedule

import "time"

// calendarCycle is how long dates take to fall on the same weekdays again.
const calendarCycle = 28 * year

// MinGap returns the shortest time between two occurrences, leaving aside clock
// changes, start_at and end_at. It reports false if there are not two, as for a
// one-time schedule.
func (s *Schedule) MinGap() (time.Duration, bool) {
	gap := int64(searchLimit)
	switch r := s.rule.(type) {
	case *cronRule:
		gap = r.minGap(s.window)
	case interval:
		gap = r.minGap(s)
	}
	if gap == searchLimit {
		return 0, false
	}
	return time.Duration(gap) * time.Second, true
}

func (i interval) minGap(s *Schedule) int64 {
	gap := int64(searchLimit)
	previous, ok := i.first(s, i.anchor, latest)
	for limit := previous + calendarCycle; ok && gap > i.period && previous < limit; {
		var at int64
		if at, ok = i.first(s, previous+1, latest); ok {
			gap, previous = min(gap, at-previous), at
		}
	}
	return gap
}

// minGap walks one cycle of the calendar, and stops as soon as it has seen the
// shortest gap that the times of day allow. The times depend only on the
// weekday, so a weekday that has been walked is afterwards stepped over.
func (c *Cron) minGap(w window) int64 {
	floor, gap := c.minDailyGap(), int64(searchLimit)
	var walked Set
	previous, ok := c.firstWall(w, 0, calendarCycle)
	for ok && gap > floor && previous < 2*calendarCycle {
		midnight := midnightOf(previous)
		if walked.Has(weekdayOf(midnight)) {
			previous, _ = c.lastWall(w, previous, midnight+day)
		}
		var at int64
		if at, ok = c.firstWall(w, previous+1, previous+calendarCycle); ok {
			if at >= midnight+day {
				walked |= 1 << weekdayOf(midnight)
			}
			gap, previous = min(gap, at-previous), at
		}
	}
	return gap
}

// minDailyGap is the shortest gap there would be if every day were selected.
func (c *Cron) minDailyGap() int64 {
	// Each step up to the next minute, hour or day starts from the last of
	// the smaller units and lands on the first.
	gap, width := int64(day), int64(0)
	for _, level := range [...]struct {
		set  Set
		unit int64
	}{{c.Seconds, 1}, {c.Minutes, minute}, {c.Hours, hour}} {
		previous := level.set.Min()
		for n := range (level.set & (level.set - 1)).All() {
			gap, previous = min(gap, int64(n-previous)*level.unit-width), n
		}
		width += int64(level.set.Max()-level.set.Min()) * level.unit
	}
	return min(gap, day-width)
}
