package schedule_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/schedule"
)

func TestRulesOfTime(t *testing.T) {
	const berlin, spring, autumn = "Europe/Berlin", "2027-03-27T12:00:00Z", "2027-10-30T12:00:00Z"
	for _, tc := range []struct {
		name   string
		timing schedule.Timing
		after  string
		want   string // local times, then "end" if nothing follows
	}{
		{"weekdays", cron("0 9 * * 1-5"), "2027-01-08T08:59:59Z", "2027-01-08T09:00:00Z 2027-01-11T09:00:00Z"},
		{"strictly after", cron("0 9 * * *"), "2027-01-08T09:00:00Z", "2027-01-09T09:00:00Z"},
		{"after a fraction", cron("* * * * * *"), "2027-01-08T09:00:00.5Z", "2027-01-08T09:00:01Z"},
		{"0-7 is every day", cron("0 0 * * 0-7"), today, "2027-01-05T00:00:00Z 2027-01-06T00:00:00Z"},
		{"an open weekday step reaches 7", cron("0 0 * * 3/2"), today, "2027-01-06T00:00:00Z 2027-01-08T00:00:00Z 2027-01-10T00:00:00Z"},
		{"a step walks a wrapped range", cron("0 21-3/3 * * *"), today, "2027-01-04T03:00:00Z 2027-01-04T21:00:00Z 2027-01-05T00:00:00Z"},
		{"wrapped weekdays", cron("0 0 * * FRI-MON/2"), today, "2027-01-08T00:00:00Z 2027-01-10T00:00:00Z 2027-01-15T00:00:00Z"},
		{"either day", cron("0 0 13 * FRI"), today, "2027-01-08T00:00:00Z 2027-01-13T00:00:00Z 2027-01-15T00:00:00Z"},
		{"only a bare star is unrestricted", cron("0 0 */1 * FRI"), today, "2027-01-05T00:00:00Z 2027-01-06T00:00:00Z"},
		{"last day", cron("0 0 L * *"), "2028-01-31T00:00:00Z", "2028-02-29T00:00:00Z 2028-03-31T00:00:00Z 2028-04-30T00:00:00Z"},
		{"before the last day", cron("0 0 L-30 * *"), today, "2027-03-01T00:00:00Z 2027-05-01T00:00:00Z"},
		{"last weekday", cron("0 0 LW * *"), today, "2027-01-29T00:00:00Z 2027-02-26T00:00:00Z 2027-03-31T00:00:00Z"},
		{"1W stays in its month", cron("0 0 1W 5 *"), today, "2027-05-03T00:00:00Z"},
		{"31W needs a 31st", cron("0 0 31W * *"), today, "2027-01-29T00:00:00Z 2027-03-31T00:00:00Z 2027-05-31T00:00:00Z"},
		{"nth and last weekday", cron("0 0 * * 2#1,5L"), today, "2027-01-05T00:00:00Z 2027-01-29T00:00:00Z 2027-02-02T00:00:00Z"},
		{"2100 is no leap year", cron("0 0 29 2 *"), "2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z"},
		{"a forty-year wait", cron("0 0 * 2 0#5"), "2088-03-01T00:00:00Z", "2128-02-29T00:00:00Z"},
		{"30 February", cron("0 0 30 2 *"), today, "end"},
		{"the end of time", cron("0 0 1 1 *"), "9998-06-01T00:00:00Z", "9999-01-01T00:00:00Z end"},
		{"a leap year's last day, by rule", cronIn(berlin, "0 12 * * *"), "2128-12-30T12:00:00Z", "2128-12-31T12:00:00+01:00 2129-01-01T12:00:00+01:00"},

		{"gap shifts", cronIn(berlin, "30 2 * * *"), spring, "2027-03-28T03:00:00+02:00 2027-03-29T02:30:00+02:00"},
		{"gap shifts into one run", cronIn(berlin, "0,30 2,3 * * *"), spring, "2027-03-28T03:00:00+02:00 2027-03-28T03:30:00+02:00"},
		{"gap skips", withDST(cronIn(berlin, "30 2 * * *"), "skip", ""), spring, "2027-03-29T02:30:00+02:00"},
		{"always in the gap", withDST(cronIn(berlin, "30 2 * 3 0L"), "skip", ""), today, "end"},
		{"repeat once", cronIn(berlin, "30 2 * * *"), autumn, "2027-10-31T02:30:00+02:00 2027-11-01T02:30:00+01:00"},
		{"repeat twice", withDST(cronIn(berlin, "30 2 * * *"), "", "twice"), autumn, "2027-10-31T02:30:00+02:00 2027-10-31T02:30:00+01:00"},
		{"a half-hour gap", cronIn("Australia/Lord_Howe", "15 2 * * *"), "2027-10-02T00:00:00Z", "2027-10-03T02:30:00+11:00"},
		{"a missing midnight", cronIn("America/Sao_Paulo", "@daily"), "2018-11-03T12:00:00Z", "2018-11-04T01:00:00-02:00"},
		{"a missing day", cronIn("Pacific/Apia", "0 9 * * *"), "2011-12-29T20:00:00Z", "2011-12-31T00:00:00+14:00 2011-12-31T09:00:00+14:00"},

		{"the anchor is first", every("7m", "2027-01-05T00:00:00Z"), today, "2027-01-05T00:00:00Z 2027-01-05T00:07:00Z"},
		{"an interval is elapsed time", schedule.Timing{Interval: "1d", Anchor: "2027-03-27T09:00:00+01:00", Timezone: berlin}, spring, "2027-03-28T10:00:00+02:00"},
		{"one time", localTime(berlin, "2027-08-15", "9:30"), today, "2027-08-15T09:30:00+02:00 end"},
		{"one time takes the first pass", localTime(berlin, "2027-10-31", "02:30"), today, "2027-10-31T02:30:00+02:00 end"},
		{"an instant is cut to the second", schedule.Timing{RunAt: "2027-08-15T07:30:00.250Z", Timezone: berlin}, today, "2027-08-15T09:30:00+02:00 end"},

		{"from is in and to is out", within(cron("@hourly"), "09:00", "11:00"), today, "2027-01-04T09:00:00Z 2027-01-04T10:00:00Z 2027-01-05T09:00:00Z"},
		{"a night belongs to its first day", within(cron("0 */2 * * *"), "22:00", "02:00", "fri"), today, "2027-01-08T22:00:00Z 2027-01-09T00:00:00Z 2027-01-15T22:00:00Z"},
		{"a window never defers", within(every("5h", today), "09:00", "12:00"), today, "2027-01-04T10:00:00Z 2027-01-05T11:00:00Z 2027-01-08T09:00:00Z"},
		{"an interval that misses its window", within(every("1d", today), "09:00", "17:00"), today, "end"},
		{"a shifted run is judged where it lands", within(cronIn(berlin, "30 2 * * *"), "03:00", "04:00"), today, "2027-03-28T03:00:00+02:00 2028-03-26T03:00:00+02:00"},
		{"start is in and end is out", bounded(cron("@daily"), "2027-02-01T00:00:00Z", "2027-02-03T00:00:00Z"), today, "2027-02-01T00:00:00Z 2027-02-02T00:00:00Z end"},
		{"a start keeps an interval's phase", bounded(every("7h", today), "2027-01-05T00:00:00Z", ""), today, "2027-01-05T04:00:00Z"},
		{"a distant start", bounded(cron("@daily"), "2300-01-01T00:00:00Z", ""), today, "2300-01-01T00:00:00Z"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s, at := mustParse(t, tc.timing), instant(tc.after)
			for i, want := range strings.Fields(tc.want) {
				next, ok := s.Next(at)
				got := "end"
				if ok {
					got = next.Format(time.RFC3339)
				}
				if got != want {
					t.Fatalf("Next(%v) = %s, want %s", at, got, want)
				}
				if previous, _ := s.Prev(next); ok && i > 0 && !previous.Equal(at) {
					t.Errorf("Prev(%v) = %v, want %v", next, previous, at)
				}
				at = next
			}
		})
	}
}

func TestDefaultsAreFixedInTheTiming(t *testing.T) {
	defaults := schedule.Defaults{Timezone: "asia/tokyo", Now: instant("2027-01-04T08:00:42.7Z")}
	for interval, anchor := range map[string]string{"90m": "2027-01-04T09:30:00Z", "45s": "2027-01-04T08:01:27Z"} {
		s, _ := schedule.Parse(schedule.Timing{Interval: interval}, defaults)
		want := schedule.Timing{Interval: interval, Anchor: anchor, Timezone: "Asia/Tokyo"}
		if got := s.Timing(); got != want || !mustParse(t, got).Equal(s) {
			t.Errorf("Timing() = %+v, want %+v", got, want)
		}
	}
	if s, _ := schedule.Parse(cron("TZ=Europe/Paris @daily"), defaults); s.Timing().Timezone != "Europe/Paris" {
		t.Errorf("the default zone overrode the prefix: %+v", s.Timing())
	}
}

func TestScheduleSharesNothingWithItsCaller(t *testing.T) {
	timing := within(cron("@hourly"), "09:00", "17:00", "mon")
	s := mustParse(t, timing)
	timing.ActiveWindow.Days[0] = "tue"
	s.Timing().ActiveWindow.Days[0] = "wed"
	if got := s.Timing().ActiveWindow.Days[0]; got != "mon" {
		t.Errorf("the window's day became %s", got)
	}
}

func TestEqual(t *testing.T) {
	for _, tc := range []struct {
		a, b schedule.Timing
		want bool
	}{
		{cron("0 9 * * MON"), cron("0 00 09 ? * 1"), true},
		{cron("@daily"), cron("0 0 1-31 * 3"), true},
		{cron("0 0 L 1,3 *"), cron("0 0 31 1-4 *"), true},
		{cron("0 0 * * 2#1,2#2,2#3,2#4,2L"), cron("0 0 * * TUE"), true},
		{every("60m", today), every("1h", "2027-01-04T01:00:00+01:00"), true},
		{localTime("UTC", "2027-08-15", "7:30"), schedule.Timing{RunAt: "2027-08-15T07:30:00Z"}, true},
		{within(cron("@hourly"), "00:00", "24:00", "mon-sun"), cron("@hourly"), true},
		{withDST(cronIn("Europe/Berlin", "@hourly"), "shift", "once"), cron("CRON_TZ=Europe/Berlin @hourly"), true},
		{withDST(cronIn("Europe/Berlin", "@hourly"), "", "twice"), cronIn("Europe/Berlin", "@hourly"), false},
		{cron("0 0 L 2 *"), cron("0 0 28 2 *"), false},
		{cron("@daily"), cronIn("Europe/London", "@daily"), false},
		{cron("@daily"), bounded(cron("@daily"), today, ""), false},
		{every("1h", today), every("1h", "2027-01-04T00:01:00Z"), false},
		{every("1h", today), cron("@hourly"), false},
	} {
		a, b := mustParse(t, tc.a), mustParse(t, tc.b)
		if a.Equal(b) != tc.want || b.Equal(a) != tc.want {
			t.Errorf("Equal(%+v, %+v) is not %v", tc.a, tc.b, tc.want)
		}
	}
}

func TestMinGap(t *testing.T) {
	const day = 24 * time.Hour
	for _, tc := range []struct {
		timing schedule.Timing
		want   time.Duration
	}{
		{cron("* * * * * *"), time.Second},
		{cron("5,50 * * * * *"), 15 * time.Second},
		{cron("*/45 * * * *"), 15 * time.Minute},
		{cron("0 1,23 * * *"), 2 * time.Hour},
		{cron("0 1,23 * * MON"), 22 * time.Hour},
		{cron("0 9 * * MON,THU"), 3 * day},
		{cron("@monthly"), 28 * day},
		{cron("0 0 29 2 *"), 1461 * day},
		{within(cron("@hourly"), "09:00", "09:30"), day},
		{every("90m", today), 90 * time.Minute},
		{within(every("1h", today), "09:00", "09:30", "mon"), 7 * day},
		{localTime("UTC", "2027-08-15", "09:30"), 0},
		{cron("0 0 30 2 *"), 0},
	} {
		if got, ok := mustParse(t, tc.timing).MinGap(); got != tc.want || ok != (tc.want != 0) {
			t.Errorf("MinGap(%+v) = %v, %v; want %v", tc.timing, got, ok, tc.want)
		}
	}
}

func TestCountOfAYearOfSeconds(t *testing.T) {
	start, end := instant("2027-01-01T00:00:00Z"), instant("2028-01-01T00:00:00Z")
	for repeat, want := range map[string]int64{"twice": 365 * 86400, "once": 365*86400 - 3600} {
		s := mustParse(t, withDST(cronIn("Europe/Berlin", "* * * * * *"), "", repeat))
		if got := s.Count(start, end); got != want {
			t.Errorf("repeat %s: Count = %d, want %d", repeat, got, want)
		}
	}
}

func TestNextDoesNotAllocate(t *testing.T) {
	at := instant(today)
	for _, timing := range []schedule.Timing{cronIn("Europe/Berlin", "0 9 L 7 *"), within(every("7m", today), "09:00", "17:00")} {
		s := mustParse(t, timing)
		if n := testing.AllocsPerRun(10, func() { s.Next(at) }); n != 0 {
			t.Errorf("Next(%+v) allocates %v times", timing, n)
		}
	}
}

func TestEveryListedZoneLoads(t *testing.T) {
	names, err := os.ReadFile("zones.txt")
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq(string(names)) {
		s := mustParse(t, cronIn(strings.ToUpper(name), "0 12 * * *"))
		if next, _ := s.Next(instant(today)); next.Hour() != 12 || next.Location().String() != name {
			t.Errorf("%s: noon is %v in %v", name, next, next.Location())
		}
	}
}
