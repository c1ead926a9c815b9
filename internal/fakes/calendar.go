package fakes

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // the fakes know every zone, whatever the host does
)

// calendar is a cron expression as AWS and GCP run it: by the wall clock,
// skipping a time that does not exist and taking the first of two.
type calendar struct {
	minutes, hours, months []int
	day                    func(date time.Time) bool // date is a midnight in UTC
	zone                   *time.Location
}

const lastYear = 2199

func (c *calendar) next(after time.Time) time.Time {
	local := after.In(c.zone)
	date := time.Date(local.Year(), local.Month(), local.Day(), 0, 0, 0, 0, time.UTC)
	passed := date.Add(time.Duration(local.Hour()*60+local.Minute()) * time.Minute)
	for ; date.Year() <= lastYear; date = date.Add(24 * time.Hour) {
		if !slices.Contains(c.months, int(date.Month())) || !c.day(date) {
			continue
		}
		for _, hour := range c.hours {
			for _, minute := range c.minutes {
				if wall := date.Add(time.Duration(hour*60+minute) * time.Minute); wall.After(passed) {
					if instant := firstInstant(wall, c.zone); instant.After(after) {
						return instant
					}
				}
			}
		}
	}
	return time.Time{}
}

// firstInstant is when a zone's clocks first show wall, or zero if they never do.
func firstInstant(wall time.Time, zone *time.Location) time.Time {
	for _, nearby := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(nearby).In(zone).Zone()
		instant := wall.Add(-time.Duration(offset) * time.Second)
		if _, actual := instant.In(zone).Zone(); actual == offset {
			return instant
		}
	}
	return time.Time{}
}

// fieldReader reads cron fields, and keeps the first mistake.
type fieldReader struct {
	openSteps bool // whether a/n is allowed
	err       error
}

const (
	monthNames   = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"
	weekdayNames = "SUN MON TUE WED THU FRI SAT"
)

func (r *fieldReader) refuse(format string, text string) {
	if r.err == nil {
		r.err = fmt.Errorf(format, text)
	}
}

// values reads a list of numbers, ranges and steps, in order. The first of names
// stands for low. Ranges do not wrap, which neither service documents.
func (r *fieldReader) values(field string, low, high int, names string) []int {
	var values []int
	for item := range strings.SplitSeq(field, ",") {
		span, stepText, stepped := strings.Cut(item, "/")
		from, to, step := low, high, 1
		if stepped {
			step = r.value(stepText, 1, high, "")
		}
		if first, last, ranged := strings.Cut(span, "-"); ranged {
			from, to = r.value(first, low, high, names), r.value(last, low, high, names)
		} else if span != "*" {
			if from = r.value(span, low, high, names); !stepped {
				to = from
			} else if !r.openSteps {
				r.refuse("the step in %q follows no range", item)
			}
		}
		if from > to {
			r.refuse("the range %q wraps", item)
		}
		for v := from; v <= to; v += step {
			values = append(values, v)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func (r *fieldReader) value(text string, low, high int, names string) int {
	if i := slices.Index(strings.Fields(names), text); i >= 0 {
		return low + i
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < low || n > high {
		r.refuse("%q is no value of its field", text)
		return low
	}
	return n
}

func (r *fieldReader) calendar(fields []string, zone string) *calendar {
	location, err := time.LoadLocation(zone)
	if err != nil || zone == "Local" {
		r.refuse("the time zone %q is unknown", zone)
	}
	return &calendar{
		minutes: r.values(fields[0], 0, 59, ""),
		hours:   r.values(fields[1], 0, 23, ""),
		months:  r.values(fields[3], 1, 12, monthNames),
		zone:    location,
	}
}

// parseUnixCron reads the grammar that Cloud Scheduler documents, and no more.
func parseUnixCron(expression, zone string) (*calendar, error) {
	fields := strings.Fields(expression)
	if len(fields) != 5 {
		return nil, fmt.Errorf("%q has not five fields", expression)
	}
	var r fieldReader
	c := r.calendar(fields, zone)
	days, weekdays := r.values(fields[2], 1, 31, ""), r.values(fields[4], 0, 7, weekdayNames)
	either := fields[2] != "*" && fields[4] != "*"
	if either && strings.Contains(fields[2]+fields[4], "*") {
		r.refuse("it is undocumented whether the day fields of %q are ANDed", expression)
	}
	c.day = func(date time.Time) bool {
		weekday := int(date.Weekday())
		onDay := slices.Contains(days, date.Day())
		onWeekday := slices.Contains(weekdays, weekday) || slices.Contains(weekdays, weekday+7)
		return onDay && onWeekday || either && (onDay || onWeekday)
	}
	return c, r.err
}

// parseAWSCron reads what stands inside cron(), as far as AWS documents it.
func parseAWSCron(expression, zone string) (*calendar, error) {
	fields := strings.Fields(expression)
	if len(fields) != 6 {
		return nil, fmt.Errorf("%q has not six fields", expression)
	}
	if (fields[2] == "?") == (fields[4] == "?") {
		return nil, fmt.Errorf("exactly one day field of %q must be ?", expression)
	}
	r := fieldReader{openSteps: true}
	c := r.calendar(fields, zone)
	years := r.values(fields[5], 1970, lastYear, "")
	var day func(time.Time) bool
	if fields[4] == "?" {
		day = r.awsDay(fields[2])
	} else {
		day = r.awsWeekday(fields[4])
	}
	c.day = func(date time.Time) bool { return day(date) && slices.Contains(years, date.Year()) }
	return c, r.err
}

func (r *fieldReader) awsDay(field string) func(time.Time) bool {
	if field == "L" {
		return func(date time.Time) bool { return date.Day() == daysIn(date) }
	}
	if text, ok := strings.CutSuffix(field, "W"); ok {
		day := r.value(text, 1, 31, "")
		return func(date time.Time) bool { return day <= daysIn(date) && date.Day() == nearestWeekday(date, day) }
	}
	days := r.values(field, 1, 31, "")
	return func(date time.Time) bool { return slices.Contains(days, date.Day()) }
}

// awsWeekday reads a field in which Sunday is 1.
func (r *fieldReader) awsWeekday(field string) func(time.Time) bool {
	inWeek := func(time.Time) bool { return true }
	if m := regexp.MustCompile(`^(\w+)#([1-5])$`).FindStringSubmatch(field); m != nil {
		week := r.value(m[2], 1, 5, "")
		field, inWeek = m[1], func(date time.Time) bool { return (date.Day()+6)/7 == week }
	} else if m := regexp.MustCompile(`^(\w+)L$`).FindStringSubmatch(field); m != nil {
		field, inWeek = m[1], func(date time.Time) bool { return date.Day()+7 > daysIn(date) }
	}
	if strings.Contains(field, "/") {
		r.refuse("the weekdays %q have a step", field)
	}
	weekdays := r.values(field, 1, 7, weekdayNames)
	return func(date time.Time) bool { return slices.Contains(weekdays, int(date.Weekday())+1) && inWeek(date) }
}

func daysIn(month time.Time) int {
	return time.Date(month.Year(), month.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// nearestWeekday moves a day off the weekend without leaving its month.
func nearestWeekday(month time.Time, day int) int {
	switch weekday := month.AddDate(0, 0, day-month.Day()).Weekday(); {
	case weekday == time.Saturday && day == 1:
		return 3
	case weekday == time.Saturday:
		return day - 1
	case weekday == time.Sunday && day == daysIn(month):
		return day - 2
	case weekday == time.Sunday:
		return day + 1
	default:
		return day
	}
}
