package runs

import (
	"context"
	"fmt"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
)

// start sets an occurrence's run going: now, or at its place in the spread.
func (l *ledger) start(e *entry, run *store.Run) {
	e.Going++
	if at := run.At.Add(e.policy.offset(e.ID)); at > l.now {
		l.wait(run, store.WaitSpread, at)
	} else {
		l.send(e, run)
	}
}

// send has a run delivered as soon as the ledger commits.
func (l *ledger) send(e *entry, run *store.Run) {
	if run.FiredAt == 0 {
		run.FiredAt, run.LastSucceeded = l.now, e.LastSucceeded
	}
	run.JobID, run.Wait, run.WakeAt = 0, "", 0
	l.ready = append(l.ready, run)
}

// wait parks a run until the waker comes for it.
func (l *ledger) wait(run *store.Run, what store.Wait, until store.Instant) {
	run.JobID, run.Wait, run.WakeAt = 0, what, until
	l.newWaits = true
}

// finish is the one place where a run ends. Only a success has no reason.
func (l *ledger) finish(e *entry, run *store.Run, state client.RunState, reason client.Reason, message string) {
	queued, started := run.Wait == store.WaitQueue, run.FiredAt != 0 || run.Wait == store.WaitSpread
	run.State, run.Reason, run.Message, run.FinishedAt = state, reason, message, l.now
	run.JobID, run.Wait, run.WakeAt = 0, "", 0
	l.finished = append(l.finished, run)

	if run.Source == client.SourceManual {
		return
	}
	if queued {
		e.Queued--
	} else if started {
		e.Going--
	}
	if e.Leader == run.ID {
		e.Leader = ""
	}
	if run.At > e.CreatedAt { // or else it belongs to a deleted schedule of the same id
		l.count(e, run)
	}
}

// count keeps a schedule's record of successes and failures, and disables it if need be.
func (l *ledger) count(e *entry, run *store.Run) {
	if run.State == client.RunSucceeded {
		e.Failures, e.LastSucceeded = 0, max(e.LastSucceeded, run.At)
	}
	if run.State != client.RunFailed {
		return
	}
	e.Failures++
	if run.Reason == client.ReasonGone && run.Revision == e.Revision { // an older revision may have had another target
		l.disable(e, "the target answered 410 Gone")
	} else if limit := l.service.cfg.FailureLimit; limit > 0 && e.Failures >= limit {
		l.disable(e, fmt.Sprintf("%d runs in a row failed; the last because %s", e.Failures, run.Message))
	}
}

// cancelHalted ends the runs of stopped schedules that wait in a queue, in a
// spread or after a 429. The hub has started none of them.
func (l *ledger) cancelHalted(ctx context.Context) error {
	ids := l.ids(func(e *entry) bool { return e.halt != "" })
	if len(ids) == 0 {
		return nil
	}
	if err := l.flush(ctx); err != nil {
		return err
	}
	runs, err := l.tx.EditWaiting(ctx, ids, store.WaitQueue, store.WaitSpread, store.WaitRateLimit)
	for _, run := range runs {
		e := l.entries[run.ScheduleID]
		l.cancel(e, run, e.halt)
	}
	return err
}

// cancel ends a run that was waiting when its schedule stopped.
func (l *ledger) cancel(e *entry, run *store.Run, reason client.Reason) {
	l.finish(e, run, client.RunCancelled, reason, fmt.Sprintf("the schedule was %s while this run was waiting", reason))
}

// editRuns locks some runs' schedules, and calls edit for each run that exists.
func (s *Service) editRuns(ctx context.Context, refs []store.RunRef, edit func(context.Context, *ledger, *entry, *store.Run) error) error {
	if len(refs) == 0 {
		return nil
	}
	runIDs, scheduleIDs := make([]string, len(refs)), make([]string, len(refs))
	for i, ref := range refs {
		runIDs[i], scheduleIDs[i] = ref.ID, ref.ScheduleID
	}
	return s.transact(ctx, scheduleIDs, func(ctx context.Context, l *ledger) error {
		runs, err := l.tx.EditRuns(ctx, runIDs)
		if err != nil {
			return err
		}
		for _, run := range runs {
			if err := edit(ctx, l, l.entries[run.ScheduleID], run); err != nil {
				return err
			}
		}
		return nil
	})
}
