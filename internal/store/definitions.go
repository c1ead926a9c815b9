package store

import "context"

// Definition is one revision of a schedule, each part as JSON. It never changes,
// so a run keeps what it fired with.
type Definition struct {
	ScheduleID string
	Revision   int64
	Timing     string
	Policy     string
	Target     string // with its header values, which are secrets
	Payload    string
	SavedAt    Instant
}

func (d *Definition) fields() fields {
	return fields{
		text("schedule_id", &d.ScheduleID),
		number("revision", &d.Revision),
		text("timing", &d.Timing),
		text("policy", &d.Policy),
		text("target", &d.Target),
		text("payload", &d.Payload),
		instant("saved_at", &d.SavedAt),
	}
}

// AddDefinition writes a new revision when the transaction commits.
func (tx *Tx) AddDefinition(d *Definition) {
	tx.definitions = append(tx.definitions, d)
}

// Definition returns one revision of a schedule, or nil.
func (r Reader) Definition(ctx context.Context, scheduleID string, revision int64) (*Definition, error) {
	return selectRow[Definition](ctx, r, "FROM definitions WHERE schedule_id = ? AND revision = ?", scheduleID, revision)
}

// CurrentDefinitions returns the latest revision of each of those schedules that has one, by id.
func (r Reader) CurrentDefinitions(ctx context.Context, scheduleIDs []string) (map[string]*Definition, error) {
	current := make(map[string]*Definition, len(scheduleIDs))
	if len(scheduleIDs) == 0 {
		return current, nil
	}
	err := visitRows(ctx, r, func(d *Definition) { current[d.ScheduleID] = new(*d) },
		`FROM (SELECT id, revision AS latest FROM schedules WHERE id IN ?) AS s
		CROSS JOIN definitions WHERE schedule_id = s.id AND revision = s.latest`, scheduleIDs)
	return current, err
}
