package store

import (
	"context"
	"strings"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/translate"
)

// Schedule is where a schedule stands. What it delivers is in its [Definition].
type Schedule struct {
	ID             string
	Revision       int64
	Group          string
	State          client.State
	DisabledReason string

	// Timing and Policy repeat the current definition's, and Origin its target's
	// origin, so that a tick reads one row.
	Timing           string
	ZoneDefaulted    int64 // 1 if its author named no zone
	SecondsCollapsed int64 // 1 if its author wrote * for the seconds, and a remote backend made that 0
	Policy           string
	Origin           string

	Home translate.Backend // the backend that runs it now
	Lane Lane

	// PlanAt is when its timers are next planned: [AtOnce] after a change, and
	// otherwise unset only if it has none.
	PlanAt         Instant
	PlacementError string  // why it is not on the backend that it should be on
	BackstopAt     Instant // when the backstop last fired for it

	ActiveSince Instant // when it was last created, resumed or retimed
	Cursor      Instant // every occurrence up to here is settled
	NextAt      Instant // the first occurrence after the cursor, while it is active

	Device      string  // the device to which it is assigned
	ServerUntil Instant // once that has taken over, occurrences from here are not the server's, and NextAt is unset

	// These leave out manual runs.
	Going         int64  // runs that have started and not finished
	Queued        int64  // runs that wait for their turn
	Leader        string // the run that the queue is waiting for, under overlap: allow
	Failures      int64  // in a row
	LastSucceeded Instant

	CreatedAt, UpdatedAt Instant
}

// StateDeleted marks a row that outlives its schedule, so that the cursor and
// the revision go on if the id is used again.
const StateDeleted client.State = "deleted"

// Lane says when the built-in clock ticks for a schedule.
type Lane string

// The lanes.
const (
	LaneClock  Lane = "clock"  // on time
	LaneRemote Lane = "remote" // late, as the backstop
)

func (s *Schedule) fields() fields {
	return fields{
		text("id", &s.ID),
		number("revision", &s.Revision),
		text("group_name", &s.Group),
		text("state", (*string)(&s.State)),
		text("disabled_reason", &s.DisabledReason),
		text("timing", &s.Timing),
		number("zone_defaulted", &s.ZoneDefaulted),
		number("seconds_collapsed", &s.SecondsCollapsed),
		text("policy", &s.Policy),
		text("origin", &s.Origin),
		text("home", (*string)(&s.Home)),
		text("lane", (*string)(&s.Lane)),
		instant("plan_at", &s.PlanAt),
		text("placement_error", &s.PlacementError),
		instant("backstop_at", &s.BackstopAt),
		instant("active_since", &s.ActiveSince),
		instant("settled_until", &s.Cursor),
		instant("next_at", &s.NextAt),
		text("device_id", &s.Device),
		instant("server_until", &s.ServerUntil),
		number("going", &s.Going),
		number("queued", &s.Queued),
		text("leader", &s.Leader),
		number("failures", &s.Failures),
		instant("last_succeeded_at", &s.LastSucceeded),
		instant("created_at", &s.CreatedAt),
		instant("updated_at", &s.UpdatedAt),
	}
}

// LockSchedules returns the live rows of those ids that have one, deleted or
// not. It locks in order of id, so one call cannot deadlock with another.
func (tx *Tx) LockSchedules(ctx context.Context, ids []string) ([]*Schedule, error) {
	return tx.schedules.read(ctx, tx.Reader, "FROM schedules WHERE id IN ? ORDER BY id FOR UPDATE", ids)
}

// AddSchedule returns the live form of a new row.
func (tx *Tx) AddSchedule(s Schedule) *Schedule {
	tx.arrivals = append(tx.arrivals, s.ID)
	return tx.schedules.add(&versions[Schedule]{live: s})
}

// Schedule returns a schedule's row, deleted or not, or nil.
func (r Reader) Schedule(ctx context.Context, id string) (*Schedule, error) {
	return selectRow[Schedule](ctx, r, "FROM schedules WHERE id = ?", id)
}

// SchedulesByID returns those of some schedules that exist and are not deleted.
func (r Reader) SchedulesByID(ctx context.Context, ids []string) (map[string]*Schedule, error) {
	rows := map[string]*Schedule{}
	err := visitRows(ctx, r, func(s *Schedule) { rows[s.ID] = new(*s) }, "FROM schedules WHERE id IN ? AND state <> 'deleted'", ids)
	return rows, err
}

// ScheduleFilter chooses schedules. An unset field matches all.
type ScheduleFilter struct {
	State  client.State
	Group  string
	Search string // a part of the id, in any case
	After  string // only ids after this one
	Limit  int

	among []string // only these ids
}

// Schedules lists schedules in order of id, leaving out deleted ones.
func (r Reader) Schedules(ctx context.Context, f ScheduleFilter) ([]Schedule, error) {
	var w where
	w.and("id > ?", f.After)
	switch f.State {
	case "":
		w.and("state <> 'deleted'")
	case client.StateActive:
		w.and("state = 'active'")
	default:
		w.and("state <> 'active' AND state = ?", f.State)
	}
	if f.Group != "" {
		w.and("group_name <> '' AND group_name = ?", f.Group)
	}
	if f.among != nil {
		w.and("id IN ?", f.among)
	}
	if f.Search != "" {
		literal := strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(f.Search)
		w.and(`id ILIKE ? ESCAPE '\'`, "%"+literal+"%")
	}
	return selectRows[Schedule](ctx, r, "FROM schedules "+w.String()+" ORDER BY id LIMIT ?", append(w.args, f.Limit)...)
}

// Member is a schedule in a group.
type Member struct {
	ID       string
	Revision int64
}

func (m *Member) fields() fields {
	return fields{text("id", &m.ID), number("revision", &m.Revision)}
}

// Members lists a group's schedules in order of id.
func (r Reader) Members(ctx context.Context, group string) ([]Member, error) {
	return selectRows[Member](ctx, r, "FROM schedules WHERE group_name <> '' AND group_name = ? ORDER BY id", group)
}

// Due is a schedule's first unsettled occurrence.
type Due struct {
	ScheduleID string
	At         Instant
}

func (d *Due) fields() fields {
	return fields{text("id", &d.ScheduleID), instant("next_at", &d.At)}
}

// Due lists a lane's schedules that have an unsettled occurrence up to until, oldest first.
func (r Reader) Due(ctx context.Context, lane Lane, until Instant, limit int) ([]Due, error) {
	return selectRows[Due](ctx, r,
		"FROM schedules WHERE lane = ? AND next_at > 0 AND next_at <= ? ORDER BY next_at LIMIT ?", lane, until, limit)
}

// FirstDue returns a lane's earliest unsettled occurrence, or zero.
func (r Reader) FirstDue(ctx context.Context, lane Lane) (Instant, error) {
	return one[Instant](ctx, r, "SELECT next_at FROM schedules WHERE lane = ? AND next_at > 0 ORDER BY next_at LIMIT 1", lane)
}
