package schedule_test

import (
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/schedule"
)

// today stands in for now wherever the date does not matter.
const today = "2027-01-04T00:00:00Z"

func instant(text string) time.Time {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	return at
}

func cron(expression string) schedule.Timing {
	return schedule.Timing{Expression: expression}
}

func cronIn(zone, expression string) schedule.Timing {
	return schedule.Timing{Expression: expression, Timezone: zone}
}

func localTime(zone, date, clock string) schedule.Timing {
	return schedule.Timing{ScheduledFor: &schedule.LocalTime{Date: date, Time: clock}, Timezone: zone}
}

func every(interval, anchor string) schedule.Timing {
	return schedule.Timing{Interval: interval, Anchor: anchor}
}

func within(t schedule.Timing, from, to string, days ...string) schedule.Timing {
	t.ActiveWindow = &schedule.Window{Days: days, From: from, To: to}
	return t
}

func withDST(t schedule.Timing, gap, repeat string) schedule.Timing {
	t.DST = &schedule.DST{Gap: gap, Repeat: repeat}
	return t
}

func bounded(t schedule.Timing, start, end string) schedule.Timing {
	t.StartAt, t.EndAt = start, end
	return t
}

func mustParse(tb testing.TB, t schedule.Timing) *schedule.Schedule {
	tb.Helper()
	s, diagnostics := schedule.Parse(t, schedule.Defaults{Now: instant(today)})
	if s == nil {
		tb.Fatalf("Parse(%+v): %+v", t, diagnostics)
	}
	return s
}

// spanned returns the part of an expression that a diagnostic points at.
func spanned(expression string, d schedule.Diagnostic) string {
	if d.Span == nil {
		return ""
	}
	return string([]rune(expression)[d.Span[0]:d.Span[1]])
}
