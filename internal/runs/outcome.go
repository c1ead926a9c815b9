package runs

import (
	"context"
	"slices"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/webhook"
)

const (
	outcomesPerBatch = 4000
	outcomeRetry     = 250 * time.Millisecond

	// maxHistory bounds a run's list of deliveries, since 429s can go on for a day.
	maxHistory = 20
)

// outcomeLinger lets replies gather before they are recorded: briefly as a rule, and
// for half a second while the gate is in a burst, since its runs have yet to be sent.
func (s *Service) outcomeLinger() time.Duration {
	if last := s.fullBatchAt.Load(); last != nil && time.Since(*last) < 250*time.Millisecond {
		return 500 * time.Millisecond
	}
	return 20 * time.Millisecond
}

// recordRepliesOf waits for the replies that some schedules have had to be recorded,
// so that a run that is over is not taken for an overlap.
func (s *Service) recordRepliesOf(scheduleIDs []string) {
	wanted := make(map[string]bool, len(scheduleIDs))
	for _, id := range scheduleIDs {
		wanted[id] = true
	}
	s.outcomes.hurry(func(o outcome) bool { return wanted[o.ScheduleID] })
}

// outcome is what came of one attempt.
type outcome struct {
	store.RunRef
	jobID  int64
	policy *policy // of the run's own revision
	reply  webhook.Reply
	at     time.Time
	took   time.Duration
}

func (s *Service) recordBatch(ctx context.Context, outcomes []outcome) error {
	refs := make([]store.RunRef, len(outcomes))
	byRun := make(map[string]*outcome, len(outcomes))
	for i := range outcomes {
		o := &outcomes[i]
		refs[i] = o.RunRef
		if other := byRun[o.ID]; other == nil || other.jobID < o.jobID { // the later job is the run's own
			byRun[o.ID] = o
		}
	}
	err := s.editRuns(ctx, refs, func(_ context.Context, l *ledger, e *entry, run *store.Run) error {
		l.record(e, run, byRun[run.ID])
		return nil
	})
	if err != nil {
		s.cfg.Log.Error("cannot record replies, and will try again", "replies", len(outcomes), "error", err)
	}
	return err
}

// record applies a reply to its run.
func (l *ledger) record(e *entry, run *store.Run, o *outcome) {
	if run.JobID != o.jobID {
		// Another job has the run now, or it has ended, as when the hub reports before it replies.
		if run.State.Finished() && !noted(run, o) {
			note(run, o)
		}
		return
	}
	note(run, o)
	switch o.reply.Verdict {
	case webhook.Succeeded:
		if o.policy.Completion == client.CompletionCallback {
			run.State, run.Message = client.RunRunning, ""
			l.wait(run, store.WaitReport, l.now.Add(o.policy.runTimeout))
			l.passLead(e, run)
		} else {
			l.finish(e, run, client.RunSucceeded, "", "")
		}
	case webhook.Postponed:
		if e.State == client.StateActive || e.State == client.StateCompleted {
			l.tryAgain(e, run, store.WaitRateLimit, o.reply.Wait, o.reply.Message)
		} else {
			l.cancel(e, run, client.Reason(e.State))
		}
	case webhook.Retry:
		if wait, ok := o.policy.backoff.After(int(run.Attempts)); ok {
			l.tryAgain(e, run, store.WaitRetry, wait, o.reply.Message)
		} else {
			l.finish(e, run, client.RunFailed, client.ReasonExhausted, o.reply.Message)
		}
	case webhook.Gone:
		l.finish(e, run, client.RunFailed, client.ReasonGone, o.reply.Message)
	case webhook.Failed:
		l.finish(e, run, client.RunFailed, client.ReasonRejected, o.reply.Message)
	}
}

func (l *ledger) tryAgain(e *entry, run *store.Run, what store.Wait, wait time.Duration, message string) {
	run.Message = message
	l.wait(run, what, l.now.Add(wait)+1) // now is rounded down, and the attempt must not come early
	l.passLead(e, run)
}

// note adds an attempt to a run's history. A 429 uses none of its attempts.
func note(run *store.Run, o *outcome) {
	if o.reply.Verdict == webhook.Postponed {
		run.Postponed++
	} else {
		run.Attempts++
	}
	history, _ := decode[[]client.Attempt](run.History) // a damaged one starts afresh
	history = append(history, o.attempt())
	run.History = encode(history[max(len(history)-maxHistory, 0):])
}

// noted reports whether an attempt is in a run's history, as it is if a commit was reported as failed and was not.
func noted(run *store.Run, o *outcome) bool {
	history, _ := decode[[]client.Attempt](run.History)
	return slices.Contains(history, o.attempt())
}

func (o *outcome) attempt() client.Attempt {
	return client.Attempt{At: store.At(o.at).Time(), DurationMS: o.took.Milliseconds(), Status: o.reply.Status, Error: o.reply.Message}
}
