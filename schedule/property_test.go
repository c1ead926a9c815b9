package schedule_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/schedule"
)

// A model is a random timing, with plain predicates that say what it means.
type model struct {
	timing schedule.Timing
	zone   *time.Location

	matches func(wall time.Time) bool // for cron
	due     func(at time.Time) bool   // for an interval
	open    func(wall time.Time) bool
}

func pick[T any](r *rand.Rand, choices ...T) T {
	return choices[r.IntN(len(choices))]
}

// randomField returns a field's text and its values, favouring those near a hint.
func randomField(r *rand.Rand, low, high, hint int) (string, func(int) bool) {
	size := high - low + 1
	var items []string
	var values []int
	for range 1 + r.IntN(2) {
		first := low + (hint-low+size+r.IntN(3)-1)%size
		span, step := pick(r, 0, r.IntN(size)), pick(r, 1, 1+r.IntN(7))
		items = append(items, fmt.Sprintf("%d-%d/%d", first, low+(first-low+span)%size, step))
		for n := 0; n <= span; n += step {
			values = append(values, low+(first-low+n)%size)
		}
	}
	if r.IntN(3) == 0 {
		return "*", func(int) bool { return true }
	}
	return strings.Join(items, ","), func(n int) bool { return slices.Contains(values, n) }
}

func randomCron(r *rand.Rand, near time.Time) (string, func(time.Time) bool) {
	secondText, second := pick(r, "0", "30", "*/30"), func(int) bool { return true }
	if secondText != "*/30" {
		second = func(n int) bool { return fmt.Sprint(n) == secondText }
	}
	minuteText, minute := randomField(r, 0, 59, pick(r, 0, 30, r.IntN(60)))
	hourText, hour := randomField(r, 0, 23, near.Hour())
	dateText, date := randomField(r, 1, 31, near.Day())
	monthText, month := randomField(r, 1, 12, int(near.Month()))
	weekdayText, weekday := randomField(r, 0, 6, int(near.Weekday()))
	byDate := func(t time.Time) bool { return date(t.Day()) }
	byWeekday := func(t time.Time) bool { return weekday(int(t.Weekday())) }
	switch n := r.IntN(7); r.IntN(8) {
	case 0:
		dateText, byDate = fmt.Sprint("L-", n), func(t time.Time) bool { return t.AddDate(0, 0, n+1).Day() == 1 }
	case 1:
		weekdayText, byWeekday = fmt.Sprint(n, "L"), func(t time.Time) bool { return int(t.Weekday()) == n && t.AddDate(0, 0, 7).Month() != t.Month() }
	}
	text := strings.Join([]string{secondText, minuteText, hourText, dateText, monthText, weekdayText}, " ")
	return text, func(t time.Time) bool {
		if !hour(t.Hour()) || !minute(t.Minute()) || !month(int(t.Month())) || !second(t.Second()) {
			return false
		}
		if dateText != "*" && weekdayText != "*" {
			return byDate(t) || byWeekday(t)
		}
		return byDate(t) && byWeekday(t)
	}
}

func randomModel(r *rand.Rand, near time.Time) model {
	m := model{zone: near.Location(), open: func(time.Time) bool { return true }}
	m.timing.Timezone = m.zone.String()
	m.timing.DST = &schedule.DST{Gap: pick(r, "shift", "skip"), Repeat: pick(r, "once", "twice")}
	if r.IntN(4) > 0 {
		m.timing.Expression, m.matches = randomCron(r, near)
	} else {
		period, anchor := time.Duration(1+r.IntN(400))*stride, near.Add(time.Duration(r.IntN(9000)-8000)*stride)
		m.timing.Interval, m.timing.Anchor = period.String(), anchor.Format(time.RFC3339)
		m.due = func(at time.Time) bool { return !at.Before(anchor) && at.Sub(anchor)%period == 0 }
	}
	if from, to := r.IntN(48)*30, r.IntN(48)*30; from != to && r.IntN(2) == 0 {
		days, onDay := randomField(r, 0, 6, int(near.Weekday()))
		m.timing = within(m.timing, fmt.Sprintf("%d:%02d", from/60, from%60), fmt.Sprintf("%d:%02d", to/60, to%60), days)
		m.open = func(t time.Time) bool {
			clock, weekday := t.Hour()*60+t.Minute(), int(t.Weekday())
			if from < to {
				return onDay(weekday) && from <= clock && clock < to
			}
			return onDay(weekday) && clock >= from || onDay((weekday+6)%7) && clock < to
		}
	}
	return m
}

// stride is the step of the brute-force walk. Every model's occurrences are multiples of it.
const stride = 30 * time.Second

// walk reads the zone's clock at every stride in (from, to], and acts as the rules say.
func (m model) walk(from, to time.Time) []time.Time {
	reading := func(at time.Time) time.Time {
		_, offset := at.In(m.zone).Zone()
		return at.UTC().Add(time.Duration(offset) * time.Second)
	}
	var found []time.Time
	furthest := reading(from)
	for at := from.Add(stride); !at.After(to); at = at.Add(stride) {
		wall, runs := reading(at), false
		if m.due != nil {
			runs = m.due(at)
		} else {
			runs = m.matches(wall) && (wall.After(furthest) || m.timing.DST.Repeat == "twice")
			for lost := furthest.Add(stride); lost.Before(wall); lost = lost.Add(stride) {
				runs = runs || m.matches(lost) && m.timing.DST.Gap == "shift"
			}
		}
		if wall.After(furthest) {
			furthest = wall
		}
		if runs && m.open(wall) {
			found = append(found, at)
		}
	}
	return found
}

func TestOccurrencesAgreeWithABruteForceWalk(t *testing.T) {
	// Each zone's first change after the date: half an hour, midnight, a whole day, two hours, and past 2100.
	starts := strings.Fields(`Australia/Lord_Howe@2027-01 Australia/Lord_Howe@2027-07 America/Sao_Paulo@2018-01 America/Sao_Paulo@2018-07
		Pacific/Apia@2011-11 America/Havana@2027-01 America/Havana@2027-07 America/Santiago@2027-01 America/Santiago@2027-07
		Africa/Cairo@2027-01 Africa/Cairo@2027-07 Antarctica/Troll@2027-01 Antarctica/Troll@2027-07 Pacific/Chatham@2027-07
		Europe/Berlin@2027-01 Europe/Berlin@2027-07 America/New_York@2140-01 America/New_York@2140-07 America/New_York@1967-07`)
	r := rand.New(rand.NewPCG(1, 2))
	seen := 0
	for i := range 30 * len(starts) {
		name, month, _ := strings.Cut(starts[i%len(starts)], "@")
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		_, change := instant(month + "-01T00:00:00Z").In(zone).ZoneBounds()
		m := randomModel(r, change)
		from, to := change.Add(-26*time.Hour), change.Add(26*time.Hour)
		want := m.walk(from, to)
		seen += len(want)
		if r.IntN(4) == 0 && len(want) > 2 {
			m.timing = bounded(m.timing, want[1].Format(time.RFC3339), want[len(want)-1].Format(time.RFC3339))
			want = want[1 : len(want)-1]
		}
		s := mustParse(t, m.timing)
		describe := fmt.Sprintf("%+v %+v %+v near %v", m.timing, m.timing.DST, m.timing.ActiveWindow, change)

		var forwards, backwards []time.Time
		for at, ok := s.Next(from); ok && !at.After(to); at, ok = s.Next(at) {
			forwards = append(forwards, at)
		}
		for at, ok := s.Prev(to.Add(time.Nanosecond)); ok && at.After(from); at, ok = s.Prev(at) {
			backwards = append(backwards, at)
		}
		slices.Reverse(backwards)
		if !slices.EqualFunc(forwards, want, time.Time.Equal) || !slices.EqualFunc(backwards, want, time.Time.Equal) {
			t.Fatalf("%s: Next finds %d and Prev %d, but the walk %d", describe, len(forwards), len(backwards), len(want))
		}
		for _, cut := range []time.Time{from, change.Add(-time.Second), change, change.Add(time.Duration(r.IntN(14400)-7200) * time.Second)} {
			n, _ := slices.BinarySearchFunc(want, cut.Add(time.Nanosecond), time.Time.Compare)
			if before, after := s.Count(from, cut), s.Count(cut, to); before != int64(n) || after != int64(len(want)-n) {
				t.Fatalf("%s: Count gives %d and %d around %v, want %d and %d", describe, before, after, cut, n, len(want)-n)
			}
			if next, _ := s.Next(cut); n < len(want) && !next.Equal(want[n]) {
				t.Fatalf("%s: Next(%v) = %v, want %v", describe, cut, next, want[n])
			}
		}
	}
	if seen < 50_000 {
		t.Errorf("the models had only %d occurrences between them", seen)
	}
}

func TestMinGapIsTheShortestGap(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		m := randomModel(r, instant(today).AddDate(0, 0, r.IntN(365)))
		s := mustParse(t, m.timing)
		gap, _ := s.MinGap()
		shortest := time.Duration(0)
		previous, ok := s.Next(instant(today))
		for n := 0; ok && n < 100_000 && (shortest > gap || n < 2000) && previous.Year() < 2090; n++ {
			var at time.Time
			if at, ok = s.Next(previous); ok && (shortest == 0 || at.Sub(previous) < shortest) {
				shortest = at.Sub(previous)
			}
			previous = at
		}
		if shortest != gap {
			t.Errorf("%+v %+v: MinGap = %v, but the shortest is %v", m.timing, m.timing.ActiveWindow, gap, shortest)
		}
	}
}
