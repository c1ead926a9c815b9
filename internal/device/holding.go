package device

import (
	"errors"
	"slices"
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

// spans are the stretches of time in which a schedule's occurrences have been
// settled, oldest first. They outlive the holding, so no update, rollback or
// change of the clock runs an occurrence again. A single high-water mark would
// do as much, but one leap of the clock into the future would then stop the
// schedule until that future came.
type spans []span

type span struct {
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
}

// maxSpans bounds a schedule's record. Joining two spans forgets only what did not run between them.
const maxSpans = 16

func (s spans) covers(at time.Time) bool {
	return slices.ContainsFunc(s, func(one span) bool { return !at.Before(one.First) && !at.After(one.Last) })
}

func (s spans) latest() time.Time {
	if len(s) == 0 {
		return time.Time{}
	}
	return s[len(s)-1].Last
}

// with adds an occurrence that is not covered. It lengthens the span that ends
// with the previous occurrence, if there is one.
func (s spans) with(at, previous time.Time) spans {
	i, _ := slices.BinarySearchFunc(s, at, func(one span, at time.Time) int { return one.First.Compare(at) })
	if i > 0 && s[i-1].Last.Equal(previous) {
		s[i-1].Last = at
		return s
	}
	if s = slices.Insert(s, i, span{at, at}); len(s) <= maxSpans {
		return s
	}
	gap := func(i int) time.Duration { return s[i].First.Sub(s[i-1].Last) }
	narrowest := 1
	for i := 2; i < len(s); i++ {
		if gap(i) < gap(narrowest) {
			narrowest = i
		}
	}
	s[narrowest-1].Last = s[narrowest].Last
	return slices.Delete(s, narrowest, narrowest+1)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
