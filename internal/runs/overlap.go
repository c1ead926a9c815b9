package runs

import (
	"context"
	"fmt"
	"slices"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
)

// maxQueue is how many runs may wait in a schedule's queue before more are skipped.
const maxQueue = 1000

// admit applies the overlap policy to occurrences that are settled together.
// They go in order, through the queue, and never skip each other.
func (l *ledger) admit(e *entry, overdue, onTime []store.Instant, source client.Source) {
	if e.policy.Overlap == client.OverlapSkip && e.halt == "" {
		l.supersede(e)
	}
	e.foundIdle = e.foundIdle || e.idle()
	busy, hadQueue := !e.foundIdle, e.Queued > 0
	alone := len(overdue)+len(onTime) == 1

	for i, at := range slices.Concat(overdue, onTime) {
		run := l.addOccurrence(e, at, source)
		replay := i < len(overdue) && e.policy.CatchUp == client.CatchUpAll
		switch {
		case e.halt != "":
			l.enqueue(e, run)
		case e.policy.Overlap == client.OverlapAllow && alone && !replay:
			l.start(e, run)
		case e.policy.Overlap == client.OverlapSkip && busy && !replay:
			l.skipAtItsPlace(e, run)
		case hadQueue && e.Queued >= maxQueue:
			l.finish(e, run, client.RunSkipped, client.ReasonOverlap, fmt.Sprintf("the queue was full, at %d runs", maxQueue))
		case e.Queued == 0 && e.queueMayMove():
			l.lead(e, run)
		default:
			l.enqueue(e, run)
		}
	}
}

// idle reports whether a schedule has no run going or queued.
func (e *entry) idle() bool {
	return e.Going+e.Queued == 0
}

// skipAtItsPlace skips a run for overlap, but not before its place in the spread:
// the run ahead was put back just as far, and may yet finish in time. Until then
// it waits in the queue.
func (l *ledger) skipAtItsPlace(e *entry, run *store.Run) {
	if at := run.At.Add(e.policy.offset(e.ID)); at > l.now {
		l.enqueue(e, run)
		l.wait(run, store.WaitQueue, at)
	} else {
		l.skip(e, run)
	}
}

func (l *ledger) skip(e *entry, run *store.Run) {
	l.finish(e, run, client.RunSkipped, client.ReasonOverlap, "an earlier run was still going, and overlap is skip")
}

// findPostponed reads the runs that a due occurrence might supersede.
func (l *ledger) findPostponed(ctx context.Context) error {
	ids := l.ids(func(e *entry) bool {
		return e.policy.Overlap == client.OverlapSkip && e.Going == 1 && e.NextAt != 0 && e.NextAt <= l.now
	})
	if len(ids) == 0 {
		return nil
	}
	runs, err := l.tx.EditWaiting(ctx, ids, store.WaitRateLimit)
	for _, run := range runs {
		if run.Source != client.SourceManual {
			l.entries[run.ScheduleID].postponed = run
		}
	}
	return err
}

// supersede gives up a run that has met only 429s, since the hub never started it.
func (l *ledger) supersede(e *entry) {
	if run := e.postponed; run != nil && run.Wait == store.WaitRateLimit && run.Attempts == 0 && e.Queued == 0 {
		l.finish(e, run, client.RunSkipped, client.ReasonSuperseded, "the target answered only 429 until the next occurrence came")
	}
}

// queueMayMove reports whether the next run in the queue may start. Under
// overlap: allow it waits only for the run ahead of it, and not for others.
func (e *entry) queueMayMove() bool {
	if e.policy.Overlap == client.OverlapAllow {
		return e.Leader == ""
	}
	return e.Going == 0
}

// lead starts a run that the queue is to wait for.
func (l *ledger) lead(e *entry, run *store.Run) {
	if e.policy.Overlap == client.OverlapAllow {
		e.Leader = run.ID
	}
	l.start(e, run)
}

// passLead lets the queue move once its leader has been answered, which is enough
// to keep their order. Runs that are caught up go one at a time, so they keep the
// lead until they finish.
func (l *ledger) passLead(e *entry, run *store.Run) {
	replay := e.policy.CatchUp == client.CatchUpAll && run.FiredAt.Sub(run.At) > l.service.allowance(e.Home)
	if e.Leader == run.ID && !replay {
		e.Leader = ""
	}
}

func (l *ledger) enqueue(e *entry, run *store.Run) {
	run.Wait = store.WaitQueue
	e.Queued++
}

// releaseQueues starts the oldest run of each queue that may move.
func (l *ledger) releaseQueues(ctx context.Context) error {
	ids := l.ids(func(e *entry) bool { return e.Queued > 0 && e.queueMayMove() })
	if len(ids) == 0 {
		return nil
	}
	if err := l.flush(ctx); err != nil {
		return err
	}
	heads, err := l.tx.EditQueueHeads(ctx, ids)
	for _, run := range heads {
		e := l.entries[run.ScheduleID]
		e.Queued--
		l.lead(e, run)
	}
	return err
}
