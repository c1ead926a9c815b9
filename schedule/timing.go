package schedule

// Timing says when something runs, as its author wrote it. Exactly one of
// Expression, Interval, ScheduledFor and RunAt is set; an empty string or
// object is unset. Every value is text, so that half-typed input earns a
// [Diagnostic] rather than a decoding error.
type Timing struct {
	Expression   string     `json:"expression,omitempty" doc:"A cron expression: five fields, or six with seconds first." example:"0 9 * * 1-5"`
	Interval     string     `json:"interval,omitempty" doc:"Elapsed time between occurrences, from one second." example:"90m"`
	Anchor       string     `json:"anchor,omitempty" doc:"An interval's first occurrence. By default, one interval after the schedule is created." example:"2027-01-04T08:00:00Z"`
	ScheduledFor *LocalTime `json:"scheduled_for,omitempty" doc:"One occurrence, at a date and time in the schedule's zone."`
	RunAt        string     `json:"run_at,omitempty" doc:"One occurrence, at an instant." example:"2027-08-15T07:30:00Z"`
	Timezone     string     `json:"timezone,omitempty" doc:"An IANA time zone. By default, the server's default zone." example:"Europe/Berlin"`
	DST          *DST       `json:"dst,omitempty" doc:"What a cron expression does when the clocks change."`
	ActiveWindow *Window    `json:"active_window,omitempty" doc:"Occurrences outside this window are dropped."`
	StartAt      string     `json:"start_at,omitempty" doc:"A recurring schedule has no occurrence before this instant." example:"2027-01-01T00:00:00Z"`
	EndAt        string     `json:"end_at,omitempty" doc:"A recurring schedule has no occurrence at or after this instant." example:"2028-01-01T00:00:00Z"`
}

// LocalTime is a date and a reading of the wall clock.
type LocalTime struct {
	Date string `json:"date,omitempty" doc:"Year, month and day." example:"2027-08-15"`
	Time string `json:"time,omitempty" doc:"Hour and minute, and optionally the second." example:"09:30"`
}

// DST chooses what happens to a local time that a clock change removes or repeats.
type DST struct {
	Gap    string `json:"gap,omitempty" doc:"For a time that does not exist: shift (the default) runs at the first instant after the gap, and skip drops it." example:"shift"`
	Repeat string `json:"repeat,omitempty" doc:"For a time that occurs twice: once (the default) runs the first time, and twice runs both." example:"once"`
}

// The choices for [DST].
const (
	GapShift    = "shift"
	GapSkip     = "skip"
	RepeatOnce  = "once"
	RepeatTwice = "twice"
)

// Window is the part of the week, by the wall clock, in which a schedule is
// active. A window that runs past midnight belongs to the day on which it starts.
type Window struct {
	Days []string `json:"days,omitempty" doc:"Weekdays such as mon and tue. By default, every day."`
	From string   `json:"from,omitempty" doc:"When the window opens, inclusive. By default, the start of the day." example:"09:00"`
	To   string   `json:"to,omitempty" doc:"When the window closes, exclusive. By default, the end of the day." example:"17:00"`
}
