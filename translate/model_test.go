package translate_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	robfig "github.com/robfig/cron/v3"

	"github.com/cronbridge/cronbridge/translate"
)

// This file reads timers back as their providers document them, sharing no code
// with the packages under test. A reader panics on anything undocumented.

// An alarm says whether a provider is sure to tick at a whole minute, and whether it might.
type alarm func(at time.Time) (sure, possible bool)

func readTimer(b translate.Backend, timer translate.Timer, from, to time.Time) alarm {
	zone, err := time.LoadLocation(timer.Timezone)
	if err != nil {
		panic(err)
	}
	switch b {
	case translate.AWS:
		return readAWS(timer, zone)
	case translate.GCP:
		matches := readUnix(timer.Expression)
		return func(at time.Time) (bool, bool) {
			possible := matches(at.In(zone))
			return possible && !isRepeat(at.In(zone)), possible
		}
	default:
		readUnix(timer.Expression)
		return readCronJob(timer, from, to)
	}
}

// readCronJob asks robfig/cron, as the controller does, for each tick after the last.
func readCronJob(timer translate.Timer, from, to time.Time) alarm {
	job, err := robfig.ParseStandard("TZ=" + timer.Timezone + " " + timer.Expression)
	if err != nil {
		panic(err)
	}
	ticks := make(map[int64]bool)
	for at := job.Next(from.Add(-time.Second)); !at.IsZero() && !at.After(to); at = job.Next(at) {
		ticks[at.Unix()] = true
	}
	return func(at time.Time) (bool, bool) { return ticks[at.Unix()], ticks[at.Unix()] }
}

func isRepeat(at time.Time) bool {
	_, now := at.Zone()
	_, earlier := at.Add(-3 * time.Hour).Zone()
	_, then := at.Add(time.Duration(now-earlier) * time.Second).Zone()
	return earlier > now && then == earlier
}

var (
	unixItem    = regexp.MustCompile(`^(\*|\d+-\d+)(/\d+)?$|^\d+$`)
	awsItem     = regexp.MustCompile(`^\*$|^\d+([-/]\d+)?$`)
	steplessDay = regexp.MustCompile(`^\*$|^\d+(-\d+)?$`)
)

func atoi(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		panic(err)
	}
	return n
}

func readField(text string, low, high int, item *regexp.Regexp) (values [64]bool) {
	for part := range strings.SplitSeq(text, ",") {
		body, stepText, stepped := strings.Cut(part, "/")
		first, last, step := low, high, 1
		if a, b, ranged := strings.Cut(body, "-"); ranged {
			first, last = atoi(a), atoi(b)
		} else if body != "*" {
			if first = atoi(body); !stepped {
				last = first
			}
		}
		if stepped {
			step = atoi(stepText)
		}
		if !item.MatchString(part) || first < low || last > high || first > last || body == "*" && part != text {
			panic("undocumented field " + text)
		}
		for n := first; n <= last; n += step {
			values[n] = true
		}
	}
	return values
}

func readUnix(text string) func(time.Time) bool {
	f := strings.Split(text, " ")
	if len(f) != 5 {
		panic("not five fields: " + text)
	}
	minutes, hours, months := readField(f[0], 0, 59, unixItem), readField(f[1], 0, 23, unixItem), readField(f[3], 1, 12, unixItem)
	dates, weekdays := readField(f[2], 1, 31, steplessDay), readField(f[4], 0, 6, steplessDay)
	return everFires(text, func(t time.Time) bool {
		if f[2] != "*" && f[4] != "*" {
			return months[t.Month()] && (dates[t.Day()] || weekdays[t.Weekday()])
		}
		return months[t.Month()] && dates[t.Day()] && weekdays[t.Weekday()]
	}, minutes, hours)
}

// everFires joins a line's days to its times. Providers refuse one that never ticks.
func everFires(text string, onDay func(time.Time) bool, minutes, hours [64]bool) func(time.Time) bool {
	for t := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC); !onDay(t); t = t.AddDate(0, 0, 1) {
		if t.Year() > 2060 {
			panic("never ticks: " + text)
		}
	}
	return func(t time.Time) bool { return minutes[t.Minute()] && hours[t.Hour()] && onDay(t) }
}

func readAWS(timer translate.Timer, zone *time.Location) alarm {
	certain := func(ticks func(time.Time) bool) alarm {
		return func(at time.Time) (bool, bool) { tick := ticks(at); return tick, tick }
	}
	kind, body, _ := strings.Cut(strings.TrimSuffix(timer.Expression, ")"), "(")
	f := strings.Split(body, " ")
	switch {
	case kind == "at" && zone == time.UTC:
		return certain(instant(body + "Z").Equal)
	case kind == "rate":
		unit := map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}[strings.TrimSuffix(f[1], "s")]
		period := time.Duration(atoi(f[0])) * unit
		return certain(func(at time.Time) bool { return !at.Before(timer.Start) && at.Sub(timer.Start)%period == 0 })
	case kind != "cron" || len(f) != 6 || (f[2] == "?") == (f[4] == "?") || f[5] != "*" || len(timer.Expression) > 256:
		panic("AWS would refuse " + timer.Expression)
	}
	months, onDay := readField(f[3], 1, 12, awsItem), readAWSDay(f[2], f[4])
	matches := everFires(timer.Expression, func(t time.Time) bool { return months[t.Month()] && onDay(t) },
		readField(f[0], 0, 59, awsItem), readField(f[1], 0, 23, awsItem))
	return certain(func(at time.Time) bool { return matches(at.In(zone)) && !isRepeat(at.In(zone)) })
}

func readAWSDay(date, weekday string) func(time.Time) bool {
	length := func(t time.Time) int { return time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day() }
	switch {
	case date == "L":
		return func(t time.Time) bool { return t.Day() == length(t) }
	case strings.HasSuffix(date, "W"):
		n := atoi(strings.TrimSuffix(date, "W"))
		return func(t time.Time) bool {
			if n == 1 || n >= length(t) {
				panic("W at the edge of a month")
			}
			weekend := slices.Contains([]time.Weekday{time.Saturday, time.Sunday}, t.Weekday())
			return t.Day() == n && !weekend || t.Day() == n-1 && t.Weekday() == time.Friday || t.Day() == n+1 && t.Weekday() == time.Monday
		}
	case date != "?":
		dates := readField(date, 1, 31, awsItem)
		return func(t time.Time) bool { return dates[t.Day()] }
	case strings.HasSuffix(weekday, "L"):
		return func(t time.Time) bool { return fmt.Sprint(int(t.Weekday())+1, "L") == weekday && t.Day()+7 > length(t) }
	case strings.Contains(weekday, "#"):
		return func(t time.Time) bool { return fmt.Sprint(int(t.Weekday())+1, "#", (t.Day()+6)/7) == weekday }
	}
	numbered := strings.NewReplacer("SUN", "1", "MON", "2", "TUE", "3", "WED", "4", "THU", "5", "FRI", "6", "SAT", "7").Replace(weekday)
	weekdays := readField(numbered, 1, 7, steplessDay)
	return func(t time.Time) bool { return weekdays[t.Weekday()+1] }
}
