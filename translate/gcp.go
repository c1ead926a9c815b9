package translate

import (
	"fmt"
	"strings"
	"time"

	"github.com/cronbridge/cronbridge/schedule"
)

// gcpTimers plans for Cloud Scheduler, which does not say whether it ticks
// again for a repeated local time. A plan has to be right either way.
func gcpTimers(s *schedule.Schedule, now time.Time) ([]Timer, bool) {
	return dialect{text: unixText, eitherDay: true, mayRepeat: true}.timers(s, now)
}

// unixText writes the five fields that all crons read alike: numbers only,
// Sunday as 0, no wrapping, and in the day fields no steps, since crons disagree
// on whether */2 there makes the two fields "and" or "or".
func unixText(g grid) string {
	dates, weekdays := "*", "*"
	if g.dates != everyDate && g.weekdays != everyWeekday {
		if g.dates != 0 {
			dates = numbersText(g.dates, everyDate)
		}
		if g.weekdays != 0 {
			weekdays = numbersText(g.weekdays, everyWeekday)
		}
	}
	return strings.Join([]string{
		unixField(g.minutes, everyMinute), unixField(g.hours, everyHour), dates, numbersText(g.months, everyMonth), weekdays,
	}, " ")
}

func unixField(values, all set) string {
	if step, ok := openStep(values, all); ok && values.Min() == all.Min() {
		return fmt.Sprintf("*/%d", step)
	}
	if step, ok := values.Step(); ok && step > 1 && values.Len() > 3 {
		return fmt.Sprintf("%d-%d/%d", values.Min(), values.Max(), step)
	}
	return numbersText(values, all)
}
