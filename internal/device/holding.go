package device

import (
	"errors"
	"time"

	"github.com/cronbridge/cronbridge/schedule"
)

// holding is a schedule that the device has. Its target and payload stay on disk until a run needs them.
type holding struct {
	ScheduleID string `json:"schedule_id"`
	Assignment string `json:"assignment"`
	Version    int64  `json:"version"`

	Revision int64           `json:"revision"`
	Paused   bool            `json:"paused,omitempty"`
	Timing   schedule.Timing `json:"timing"`
	DelayMS  int64           `json:"delay_ms,omitempty"`

	From      time.Time `json:"from,omitzero"`       // occurrences from here are the device's; unset while it is only offered
	GivenUp   bool      `json:"given_up,omitempty"`  // it starts no more runs, whatever a later plan says
	StoppedAt time.Time `json:"stopped_at,omitzero"` // when it was given up, if it had started

	Cursor        time.Time `json:"cursor,omitzero"`    // a recurring schedule has been looked at up to here
	ArmedFor      time.Time `json:"armed_for,omitzero"` // a one-time schedule's instant, if that was still to come when it could first run
	LastSucceeded time.Time `json:"last_succeeded,omitzero"`

	timing *schedule.Schedule
	next   time.Time // the first occurrence after the cursor, if there is one
	past   spans
}

func (h *holding) parse() (err error) {
	if h.timing, err = parseTiming(h.Timing); err == nil {
		h.moveCursor(h.Cursor)
	}
	return err
}

func parseTiming(t schedule.Timing) (*schedule.Schedule, error) {
	timing, diagnostics := schedule.Parse(t, schedule.Defaults{})
	if timing == nil {
		return nil, errors.New(diagnostics[0].Message)
	}
	return timing, nil
}

// active reports whether the device is to run the schedule's occurrences.
func (h *holding) active() bool {
	return !h.From.IsZero() && !h.Paused && !h.GivenUp
}

// moveCursor never goes back past the hand-over, whatever the clock shows.
func (h *holding) moveCursor(to time.Time) {
	if h.From.IsZero() {
		return
	}
	h.Cursor = later(to, h.From.Add(-time.Millisecond))
	h.next, _ = h.timing.Next(h.Cursor)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
