package translate

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Timer is one alarm in a provider's own grammar. It holds nothing but timing,
// so every schedule that needs the same ticks can share it.
type Timer struct {
	Expression string    `json:"expression" doc:"The timer in the provider's grammar." example:"cron(0 9 ? * MON-FRI *)"`
	Timezone   string    `json:"timezone" example:"Europe/Berlin"`
	Start      time.Time `json:"start,omitzero" doc:"For a rate, an instant at which it ticks."`
}

const atLayout = "at(2006-01-02T15:04:05)"

// Key is the timer's timing as text. A rate is known by its phase rather than
// its start, so rates that tick together have one key.
func (t Timer) Key() string {
	key := t.Expression + " " + t.Timezone
	if period, ok := t.period(); ok {
		key += fmt.Sprintf(" +%ds", mod(t.Start.Unix(), period))
	}
	return key
}

// StartAfter returns the first instant after now that is in phase with a rate.
// For any other timer it returns the zero time.
func (t Timer) StartAfter(now time.Time) time.Time {
	period, ok := t.period()
	if !ok {
		return time.Time{}
	}
	return time.Unix(now.Unix()+period-mod(now.Unix()-t.Start.Unix(), period), 0).UTC()
}

// At returns the instant of a timer that ticks only once.
func (t Timer) At() (time.Time, bool) {
	at, err := time.Parse(atLayout, t.Expression)
	return at, err == nil
}

// period returns a rate's period in seconds.
func (t Timer) period() (int64, bool) {
	rate, ok := strings.CutPrefix(t.Expression, "rate(")
	if !ok {
		return 0, false
	}
	count, unit, _ := strings.Cut(rate, " ")
	n, err := strconv.ParseInt(count, 10, 32)
	if err != nil || n < 1 {
		return 0, false
	}
	switch strings.TrimRight(unit, "s)") {
	case "minute":
		return n * minute, true
	case "hour":
		return n * hour, true
	case "day":
		return n * day, true
	}
	return 0, false
}

// Lengths of time in seconds.
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

// mod is the remainder that is never negative.
func mod(a, b int64) int64 {
	return (a%b + b) % b
}
