package runs

import (
	"context"
	"slices"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/handover"
	"github.com/cronbridge/cronbridge/internal/store"
)

// reportedAssignments returns the device's own assignments among those that some records name.
func reportedAssignments(ctx context.Context, tx *store.Tx, deviceID string, records []handover.Record) ([]store.Assignment, error) {
	if len(records) == 0 {
		return nil, nil
	}
	ids := make([]string, len(records))
	for i := range records {
		ids[i] = records[i].Assignment
	}
	return tx.TakenAssignments(ctx, deviceID, ids)
}

// recordDeviceRuns adds a device's finished runs to the history. A record that
// cannot be taken is dropped and not refused, or it would hold up all later ones.
func (l *ledger) recordDeviceRuns(ctx context.Context, deviceID string, records []handover.Record) error {
	taken, err := reportedAssignments(ctx, l.tx, deviceID, records)
	if len(taken) == 0 {
		return err
	}
	var reported []store.Run
	var ids []string
	for i := range records {
		at := slices.IndexFunc(taken, func(a store.Assignment) bool { return a.ID == records[i].Assignment })
		if at >= 0 && l.accepts(&taken[at], &records[i].Run) {
			run := l.deviceRun(l.entries[taken[at].ScheduleID], &records[i].Run)
			reported, ids = append(reported, run), append(ids, run.ID)
		}
	}
	stored, err := l.tx.EditRuns(ctx, ids)
	if err != nil {
		return err
	}
	known := make(map[string]*store.Run, len(reported))
	for _, run := range stored {
		known[run.ID] = run
	}
	for _, run := range reported {
		switch row := known[run.ID]; {
		case row == nil:
			known[run.ID] = l.tx.AddRun(run)
			l.added = append(l.added, known[run.ID])
		case row.Source == client.SourceDevice && row.State == client.RunSkipped && run.State != client.RunSkipped:
			*row = run // its clock was set back, and the time came round again
		default:
			continue // a repeat or, after a forced return, one that the server ran too
		}
		e, row := l.entries[run.ScheduleID], known[run.ID]
		l.finished = append(l.finished, row)
		l.pass(e, row.At) // no row may be ahead of its cursor
		if row.At > e.CreatedAt {
			l.count(e, row)
		}
	}
	return nil
}

// accepts reports whether a record is sound, and of an occurrence that may have been the device's.
func (l *ledger) accepts(a *store.Assignment, run *client.Run) bool {
	at := store.At(run.ScheduledTime)
	switch {
	case l.entries[a.ScheduleID] == nil, at < a.From, run.ScheduledTime.Nanosecond() != 0, run.Revision < 1, run.Revision > a.Revision:
		return false
	case !slices.Contains(deviceReasons(run.State), run.Reason):
		return false
	case run.Missed != nil && at > l.now.Add(takeBackDelay):
		return false // a clock has leapt ahead; nothing ran, so the cursor need not follow it
	case a.State == store.AssignmentForced:
		return at <= l.now.Add(takeBackDelay)
	}
	return a.EndedAt == 0 || at <= a.Until
}

// deviceReasons lists the reasons with which a device's run may end in a state.
func deviceReasons(state client.RunState) []client.Reason {
	switch state {
	case client.RunSucceeded:
		return []client.Reason{""}
	case client.RunFailed:
		return []client.Reason{client.ReasonRejected, client.ReasonExhausted, client.ReasonGone, client.ReasonTimeout, client.ReasonInterrupted}
	case client.RunSkipped:
		return []client.Reason{client.ReasonOverlap, client.ReasonMissed, client.ReasonSuperseded, client.ReasonExpired, client.ReasonTimeHadPassed}
	case client.RunCancelled:
		return []client.Reason{client.ReasonPaused, client.ReasonWithdrawn}
	default:
		return nil
	}
}

// deviceRun returns the row for a record. It is finished, so it never has a job or a wait.
func (l *ledger) deviceRun(e *entry, run *client.Run) store.Run {
	at := store.At(run.ScheduledTime)
	row := store.Run{
		ID: l.service.runID(e.ID, at), ScheduleID: e.ID, Revision: run.Revision, Group: e.Group, Origin: e.Origin,
		At: at, Source: client.SourceDevice, State: run.State, Reason: run.Reason, Message: storable(run.Message),
		Attempts: run.Attempts, Postponed: run.Postponed, FiredAt: store.At(run.FiredAt), FinishedAt: store.At(run.FinishedAt),
	}
	if row.FinishedAt <= 0 {
		row.FinishedAt = l.now
	}
	if run.Missed != nil {
		row.Detail = encode(detail{Missed: run.Missed})
	}
	if history := slices.Clone(run.History[max(len(run.History)-maxHistory, 0):]); len(history) > 0 {
		for i := range history {
			history[i].Error = storable(history[i].Error)
		}
		row.History = encode(history)
	}
	return row
}
