package translate

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cronbridge/cronbridge/schedule"
)

type set = schedule.Set

const (
	everyMinute  set = 1<<60 - 1
	everyHour    set = 1<<24 - 1
	everyDate    set = 1<<32 - 2
	everyMonth   set = 1<<13 - 2
	everyWeekday set = 1<<7 - 1
)

// mostTimers is how many timers a plan will spend on its times of day before
// it settles for fewer that tick more often.
const mostTimers = 8

// A grid is what one cron line can say: every combination of its minutes, hours
// and months, on each day that is among its dates or its weekdays.
type grid struct {
	minutes, hours, months set
	dates, weekdays        set
	relative               relativeDay // if set, the only day, in place of dates and weekdays
}

// A timetable holds the minutes at which to tick in each hour of a day.
type timetable [24]set

func (t *timetable) add(other *timetable) {
	for h, minutes := range other {
		t[h] |= minutes
	}
}

// grids returns a copy of days for each group of hours that have the same minutes.
func (t *timetable) grids(days grid) []grid {
	var grids []grid
	for h, minutes := range t {
		if minutes == 0 {
			continue
		}
		i := slices.IndexFunc(grids, func(g grid) bool { return g.minutes == minutes })
		if i < 0 {
			days.minutes = minutes
			i, grids = len(grids), append(grids, days)
		}
		grids[i].hours |= 1 << h
	}
	return grids
}

// A week holds a timetable for each weekday.
type week [7]timetable

const minutesInWeek = 7 * 24 * 60

// mark adds a tick, counted in minutes from the start of Sunday.
func (w *week) mark(m int) {
	w[m/(24*60)][m/60%24] |= 1 << (m % 60)
}

// merged returns the times of all the days together, and the days that have any.
func (w *week) merged() (all timetable, weekdays set) {
	for weekday := range w {
		if w[weekday] != (timetable{}) {
			all.add(&w[weekday])
			weekdays |= 1 << weekday
		}
	}
	return all, weekdays
}

// grids covers the week's ticks in the given months, and reports whether it
// could do so without adding any.
func (w *week) grids(months set) (grids []grid, exact bool) {
	var done set
	for weekday := range w {
		if done.Has(weekday) {
			continue
		}
		var alike set
		for other := weekday; other < len(w); other++ {
			if w[other] == w[weekday] {
				alike |= 1 << other
			}
		}
		done |= alike
		for _, g := range w[weekday].grids(grid{months: months, weekdays: alike}) {
			if i := slices.IndexFunc(grids, g.sameTimes); i >= 0 {
				grids[i].weekdays |= alike
			} else {
				grids = append(grids, g)
			}
		}
	}
	if len(grids) <= mostTimers {
		return grids, true
	}
	all, weekdays := w.merged()
	if grids = all.grids(grid{months: months, weekdays: weekdays}); len(grids) <= mostTimers {
		return grids, false
	}
	for _, g := range grids[1:] {
		grids[0].minutes |= g.minutes
		grids[0].hours |= g.hours
	}
	return grids[:1], false
}

func (g grid) sameTimes(other grid) bool {
	return g.minutes == other.minutes && g.hours == other.hours && g.months == other.months
}

// gridOver returns one grid that ticks at each of some instants, in UTC. It goes
// by weekday if they share one, as clock changes do, and otherwise by date.
func gridOver(instants ...time.Time) grid {
	var g grid
	for _, at := range instants {
		at = at.UTC()
		g.minutes |= 1 << at.Minute()
		g.hours |= 1 << at.Hour()
		g.months |= 1 << at.Month()
		g.dates |= 1 << at.Day()
		g.weekdays |= 1 << at.Weekday()
	}
	if g.weekdays.Len() == 1 && g.dates.Len() > 4 {
		g.dates = 0
	} else {
		g.weekdays = 0
	}
	return g
}

// listText writes a set as numbers or names, with a range for each run of three or more.
func listText(values set, name func(int) string) string {
	var items []string
	for first, last := range values.Runs() {
		switch last - first {
		case 0:
			items = append(items, name(first))
		case 1:
			items = append(items, name(first), name(last))
		default:
			items = append(items, name(first)+"-"+name(last))
		}
	}
	return strings.Join(items, ",")
}

// numbersText writes a field with no steps.
func numbersText(values, all set) string {
	if values == all {
		return "*"
	}
	return listText(values, strconv.Itoa)
}

// openStep returns the step of a set that is evenly spaced to the end of its
// field, if a step is the plainer way to write it.
func openStep(values, all set) (int, bool) {
	step, ok := values.Step()
	return step, ok && step > 1 && values.Len() > 2 && values.Max()+step > all.Max()
}
