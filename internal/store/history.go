package store

import (
	"context"

	"github.com/cronbridge/cronbridge/client"
)

// Run returns a run, or nil.
func (r Reader) Run(ctx context.Context, id string) (*Run, error) {
	return selectRow[Run](ctx, r, "FROM runs WHERE id = ?", id)
}

// RecordedRuns returns those of the ids that a run has.
func (r Reader) RecordedRuns(ctx context.Context, ids []string) ([]string, error) {
	return column[string](ctx, r, "SELECT id FROM runs WHERE id IN ?", ids)
}

// FirstRunFrom returns a schedule's first run at or after an instant, manual ones
// aside, or nil. If the instant was missed, that is the row which says so.
func (r Reader) FirstRunFrom(ctx context.Context, scheduleID string, from Instant) (*Run, error) {
	return selectRow[Run](ctx, r,
		"FROM runs WHERE schedule_id = ? AND listed_at >= ? AND source <> 'manual' ORDER BY listed_at LIMIT 1", scheduleID, from)
}

// RunFilter chooses runs. An unset field matches all.
type RunFilter struct {
	ScheduleID   string
	State        client.RunState
	Source       client.Source
	Group        string
	Since, Until Instant // the first inclusive and the second exclusive
	Before       RunPosition
	Limit        int
}

// RunPosition is a run's place in a listing.
type RunPosition struct {
	At             Instant
	ScheduleID, ID string
}

// Runs lists runs, newest first. Conditions that look needless let a partial index serve.
func (r Reader) Runs(ctx context.Context, f RunFilter) ([]Run, error) {
	var w where
	if f.ScheduleID != "" {
		w.and("schedule_id = ?", f.ScheduleID)
	}
	switch f.State {
	case "":
	case client.RunSucceeded:
		w.and("state = 'succeeded'")
	case client.RunPending, client.RunRunning:
		w.and("state = ? AND id IN (SELECT id FROM runs WHERE job_id > 0 UNION ALL SELECT id FROM runs WHERE waiting_for <> '')", f.State)
	default:
		w.and("reason <> '' AND state = ?", f.State)
	}
	switch f.Source {
	case "":
	case client.SourceBuiltin:
		w.and("source = 'builtin'")
	default:
		w.and("source <> 'builtin' AND source = ?", f.Source)
	}
	if f.Group != "" {
		w.and("group_name <> '' AND group_name = ?", f.Group)
	}
	if f.Since != 0 {
		w.and("listed_at >= ?", f.Since)
	}
	if f.Until != 0 {
		w.and("listed_at < ?", f.Until)
	}
	if b := f.Before; b.At != 0 {
		w.and("listed_at <= ? AND (listed_at, schedule_id, id) < (?, ?, ?)", b.At, b.At, b.ScheduleID, b.ID)
	}
	return selectRows[Run](ctx, r,
		"FROM runs "+w.String()+" ORDER BY listed_at DESC, schedule_id DESC, id DESC LIMIT ?", append(w.args, f.Limit)...)
}

// RecentRuns returns up to count of each schedule's newest runs, newest first.
func (r Reader) RecentRuns(ctx context.Context, scheduleIDs []string, count int) ([]Run, error) {
	const newest = "(SELECT n.id FROM runs AS n WHERE n.schedule_id = s.wanted ORDER BY n.listed_at DESC LIMIT ?)"
	among := "id IN " + newest
	if r.postgres {
		among = "id = ANY(ARRAY" + newest + ")" // which it would otherwise test against every run
	}
	return selectRows[Run](ctx, r, "FROM (SELECT id AS wanted FROM schedules WHERE id IN ?) AS s CROSS JOIN runs WHERE "+
		among+" ORDER BY listed_at DESC", scheduleIDs, count)
}
