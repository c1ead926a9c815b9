package schedule

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
	"unicode"
)

// longestValue is more bytes than any duration, date or instant needs.
const longestValue = 100

// ParseDuration reads a length of time as people type it: "90m", "1h 30m",
// "1.5 hours", "2d". A day is 24 hours and a week is seven days.
func ParseDuration(text string) (time.Duration, error) {
	refuse := func(reason string) (time.Duration, error) {
		return 0, fmt.Errorf("%s %s; write a number and a unit (s, m, h, d or w), such as 90m or 1h30m", quote(text), reason)
	}
	rest := trim(text)
	switch {
	case rest == "0":
		return 0, nil
	case rest == "" || len(rest) > longestValue:
		return refuse("is not a duration")
	case rest[0] == '-':
		return refuse("is negative")
	}
	var total int64
	for rest != "" {
		var amount, unit string
		amount, rest = cutWhile(rest, func(r rune) bool { return r == '.' || '0' <= r && r <= '9' })
		unit, rest = cutWhile(rest, unicode.IsLetter)
		rest = strings.TrimPrefix(strings.TrimPrefix(rest, ", "), "and ")
		symbol, scale := durationUnit(strings.ToLower(unit))
		part, err := time.ParseDuration(amount + symbol)
		switch {
		case strings.Trim(amount, ".") == "" || strings.Count(amount, ".") > 1:
			return refuse("is not a duration")
		case unit == "":
			return refuse("has a number with no unit")
		case unit == "M":
			return refuse("could mean minutes or months")
		case scale == 0:
			return refuse("has the unit " + quote(unit) + ", which is unknown or has no fixed length")
		case err != nil || int64(part) > (math.MaxInt64-total)/scale:
			return refuse("is too long")
		}
		total += int64(part) * scale
	}
	return time.Duration(total), nil
}

// cutWhile splits text after its leading characters of one kind, and drops the blanks that follow.
func cutWhile(text string, is func(rune) bool) (head, rest string) {
	rest = strings.TrimLeftFunc(text, is)
	return text[:len(text)-len(rest)], strings.TrimLeftFunc(rest, isBlank)
}

// durationUnit gives a unit as a multiple of one that the time package knows.
func durationUnit(unit string) (symbol string, scale int64) {
	switch unit {
	case "ns", "us", "µs", "ms":
		return unit, 1
	case "s", "sec", "secs", "second", "seconds":
		return "s", 1
	case "m", "min", "mins", "minute", "minutes":
		return "m", 1
	case "h", "hr", "hrs", "hour", "hours":
		return "h", 1
	case "d", "day", "days":
		return "h", 24
	case "w", "week", "weeks":
		return "h", 7 * 24
	}
	return "", 0
}

var instantPattern = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:(?:T| +)(\d\d?:\d\d)(:\d\d(?:[.,]\d+)?)?)? *(?:(Z|UTC)|([+-]\d\d)(?::?(\d\d))?)?$`)

// ParseInstant reads an RFC 3339 time, also with a space for the T, without
// seconds, or in lower case. It must end in Z or an offset, and be no earlier
// than 1900.
func ParseInstant(text string) (time.Time, error) {
	refuse := func(reason string) (time.Time, error) {
		return time.Time{}, fmt.Errorf("%s %s; write it like 2027-08-15T07:30:00Z or 2027-08-15T09:30:00+02:00", quote(text), reason)
	}
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		var match []string
		if clean := trim(text); len(clean) <= longestValue {
			match = instantPattern.FindStringSubmatch(plainText(clean))
		}
		if match == nil {
			return refuse("is not a date and time")
		}
		date, clock, seconds, offset := match[1], match[2], (match[3] + ":00")[:max(3, len(match[3]))], "Z"
		switch {
		case clock == "":
			return refuse("has no time of day")
		case match[5] != "":
			offset = match[5] + ":" + (match[6] + "00")[:2]
		case match[4] == "":
			return refuse("has no Z or offset, so it could be in any zone")
		}
		if t, err = time.Parse(time.RFC3339, date+"T"+clock+seconds+offset); err != nil {
			return refuse("is not on the calendar or the clock")
		}
	}
	if t.Year() < 1900 {
		return refuse("is before 1900")
	}
	// time.Parse answers in the host's zone when the offset happens to match it.
	if _, offset := t.Zone(); offset != 0 {
		return t.In(time.FixedZone("", offset)), nil
	}
	return t.UTC(), nil
}

var clockPattern = regexp.MustCompile(`^(\d\d?)(?::(\d\d)(?::(\d\d)(?:\.0+)?)?)? *(?:([AP])\.?M\.?)?$`)

// parseClock reads a time of day such as 9:30, 09:30:15 or 9pm, as seconds
// since midnight up to a limit.
func parseClock(field, text string, limit int64) (int64, *Diagnostic) {
	var match []string
	if len(text) <= longestValue {
		match = clockPattern.FindStringSubmatch(plainText(text))
	}
	if match == nil || match[2] == "" && match[4] == "" {
		return 0, refusal(CodeSyntax, field, "%s is not a time of day. Write it like 09:30 or 17:00.", quote(text))
	}
	h, _ := number(match[1])
	m, _ := number(match[2])
	s, _ := number(match[3])
	exists := m < 60 && s < 60
	if half := match[4]; half != "" {
		exists = exists && 1 <= h && h <= 12
		if h %= 12; half == "P" {
			h += 12
		}
	}
	if !exists || joinClock(h, m, s) > limit {
		return 0, refusal(CodeOutOfRange, field, "%s is not on the clock. Use a time from 00:00 to %s.", quote(text), clockText(limit-limit%minute))
	}
	return joinClock(h, m, s), nil
}

var datePattern = regexp.MustCompile(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$`)

// parseDate reads a date with its year first, as the wall time of its midnight.
func parseDate(field, text string) (int64, *Diagnostic) {
	var match []string
	if len(text) <= longestValue {
		match = datePattern.FindStringSubmatch(plainText(text))
	}
	if match == nil {
		return 0, refusal(CodeSyntax, field,
			"%s is not a date with its year first. Countries order the day and month differently, so write it like 2027-08-15.", quote(text))
	}
	t, err := time.Parse("2006 1 2", strings.Join(match[1:], " "))
	if err != nil || t.Year() < 1900 {
		return 0, refusal(CodeOutOfRange, field, "%s is not on the calendar. Give a year from 1900, a month, and a day that the month has.", quote(text))
	}
	return t.Unix(), nil
}

// clockText writes a second of the day as 09:30, or as 09:30:15 if need be.
func clockText(second int64) string {
	h, m, s := splitClock(second)
	if s == 0 {
		return fmt.Sprintf("%02d:%02d", h, m)
	}
	return fmt.Sprintf("%02d:%02d:%02d", h, m, s)
}
