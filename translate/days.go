package translate

import (
	"time"

	"github.com/cronbridge/cronbridge/schedule"
)

// days is the calendar side of a cron expression, worked out from which days it
// selects rather than from how it says so. Expressions that select the same
// days therefore get the same timers.
type days struct {
	months   set
	weekdays set // selected in every week
	dates    set // selected in every month that has them

	// The months in question have these shapes. In each, rest holds the selected
	// days that the weekdays and dates do not account for.
	shapes []shape
}

// A shape is a kind of month: its length and the weekday that it starts on.
type shape struct {
	length, first  int
	selected, rest set
}

func (s shape) all() set {
	return schedule.SetOf(1, s.length)
}

// datesOf returns the dates that fall on some weekdays.
func (s shape) datesOf(weekdays set) set {
	firstWeek := (weekdays | weekdays<<7) >> s.first & everyWeekday << 1
	return firstWeek * (1 | 1<<7 | 1<<14 | 1<<21 | 1<<28) & s.all()
}

func readDays(c *schedule.Cron) days {
	var live set // the lengths of month in which something is selected
	for length := 28; length <= 31; length++ {
		for first := range time.Weekday(7) {
			if c.Dates(length, first) != 0 {
				live |= 1 << length
			}
		}
	}
	var d days
	for month := range c.Months.All() {
		if schedule.MonthLengths(1<<month)&live != 0 {
			d.months |= 1 << month
		}
	}
	if d.months == 0 {
		return d
	}
	lengths := schedule.MonthLengths(d.months)
	d.weekdays, d.dates = everyWeekday, schedule.SetOf(1, lengths.Max())
	d.shapes = make([]shape, 0, 7*lengths.Len())
	for length := range lengths.All() {
		for first := range 7 {
			s := shape{length: length, first: first, selected: c.Dates(length, time.Weekday(first))}
			d.shapes = append(d.shapes, s)
			d.dates &^= s.all() &^ s.selected
			for weekday := range d.weekdays.All() {
				if s.datesOf(1<<weekday)&^s.selected != 0 {
					d.weekdays &^= 1 << weekday
				}
			}
		}
	}
	if d.weekdays == everyWeekday {
		d.dates = 0
	}
	for i, s := range d.shapes {
		d.shapes[i].rest = s.selected &^ d.dates &^ s.datesOf(d.weekdays)
	}
	return d
}

func (d *days) empty() bool {
	return d.months == 0
}

// plain reports whether the weekdays and dates account for every selected day.
func (d *days) plain() bool {
	for _, s := range d.shapes {
		if s.rest != 0 {
			return false
		}
	}
	return true
}

// widen adds dates or weekdays until they take in the rest, choosing whichever
// ticks on fewer days.
func (d *days) widen() {
	dates, weekdays := d.dates, d.weekdays
	for _, s := range d.shapes {
		dates |= s.rest
		for date := range s.rest.All() {
			weekdays |= 1 << ((s.first + date - 1) % 7)
		}
	}
	byDate, byWeekday := 0, 0
	for _, s := range d.shapes {
		byDate += (dates&s.all() | s.datesOf(d.weekdays)).Len()
		byWeekday += (d.dates&s.all() | s.datesOf(weekdays)).Len()
	}
	if byDate <= byWeekday {
		d.dates = dates
	} else {
		d.weekdays = weekdays
	}
	if d.dates == everyDate || d.weekdays == everyWeekday {
		d.dates, d.weekdays = 0, everyWeekday
	}
}

// A relativeDay is one day of each month that neither a date nor a weekday can name.
type relativeDay struct {
	kind    relativeKind
	n       int // the date for nearestWorkday; 1 to 5 for nthWeekday
	weekday int
}

type relativeKind int

const (
	lastDay relativeKind = iota + 1
	lastWeekday
	nthWeekday
	nearestWorkday // only for a date with a day on each side of it in the month
)

// in returns the day's date in a month, as a set that is empty if it has none.
func (r relativeDay) in(s shape) set {
	switch r.kind {
	case lastDay:
		return 1 << s.length
	case lastWeekday:
		return 1 << s.datesOf(1<<r.weekday).Max()
	case nthWeekday:
		return s.datesOf(1<<r.weekday) & schedule.SetOf(7*r.n-6, 7*r.n)
	case nearestWorkday:
		return 1 << (r.n + [7]int{time.Sunday: 1, time.Saturday: -1}[(s.first+r.n-1)%7])
	}
	return 0
}

// takeRelatives returns a few relative days that account for exactly the rest,
// if there are such, and gives up the dates that they make needless: the 31st
// is always a last day.
func (d *days) takeRelatives() ([]relativeDay, bool) {
	candidates := []relativeDay{{kind: lastDay}}
	for weekday := range 7 {
		candidates = append(candidates, relativeDay{kind: lastWeekday, weekday: weekday})
		for n := 1; n <= 5; n++ {
			candidates = append(candidates, relativeDay{kind: nthWeekday, n: n, weekday: weekday})
		}
	}
	for date := 2; date < d.shapes[0].length; date++ {
		candidates = append(candidates, relativeDay{kind: nearestWorkday, n: date})
	}
	left := days{shapes: append([]shape{}, d.shapes...)}
	var found []relativeDay
	for _, r := range candidates {
		if left.wants(r) {
			found = append(found, r)
			for i, s := range left.shapes {
				left.shapes[i].rest &^= r.in(s)
			}
		}
	}
	if !left.plain() || len(found) > mostTimers {
		return nil, false
	}
	var needed set
	for _, s := range d.shapes {
		uncovered := s.selected &^ s.datesOf(d.weekdays)
		for _, r := range found {
			uncovered &^= r.in(s)
		}
		needed |= uncovered
	}
	d.dates &= needed
	return found, true
}

// wants reports whether r is always a selected day, and sometimes one of the rest.
func (d *days) wants(r relativeDay) bool {
	useful := false
	for _, s := range d.shapes {
		date := r.in(s)
		if date&^s.selected != 0 {
			return false
		}
		useful = useful || date&s.rest != 0
	}
	return useful
}
