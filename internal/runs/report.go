package runs

import (
	"cmp"
	"context"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
)

// maxMessage is how many characters of a hub's report are kept. A longer one is
// cut and not refused, since the outcome matters more than its words.
const maxMessage = 2000

// reportedFailure stands in for the message of a failure that came with none.
const reportedFailure = "the hub reported a failure"

// Complete ends a run as its hub reports. Saying the same again is harmless.
func (s *Service) Complete(ctx context.Context, id string, report client.Report) (client.Run, error) {
	var f findings
	state := choose(&f, "outcome", report.Outcome, "", client.RunSucceeded, client.RunFailed)
	if state == "" && !f.refused() {
		f.refuse(CodeRequired, "outcome", "say succeeded or failed")
	}
	if f.refused() {
		return client.Run{}, RefuseFields(client.CodeInvalidRequest, f...)
	}
	message := storable(report.Message)

	return s.editRun(ctx, id, func(ctx context.Context, l *ledger, e *entry, run *store.Run) error {
		if run.State == state {
			return nil
		}
		if _, err := l.expectReport(ctx, run); err != nil {
			return err
		}
		if state == client.RunSucceeded {
			l.finish(e, run, state, "", message)
		} else {
			l.finish(e, run, state, client.ReasonReported, cmp.Or(message, reportedFailure))
		}
		return nil
	})
}

// Heartbeat gives a run another run_timeout. That begins only with the webhook's
// reply, so a heartbeat which comes before it changes nothing.
func (s *Service) Heartbeat(ctx context.Context, id string) (client.Run, error) {
	return s.editRun(ctx, id, func(ctx context.Context, l *ledger, _ *entry, run *store.Run) error {
		p, err := l.expectReport(ctx, run)
		if err == nil && run.Wait == store.WaitReport {
			run.WakeAt = l.now.Add(p.runTimeout)
		}
		return err
	})
}

// Cancel ends a run, and makes no more attempts. It cannot recall a webhook that is on its way.
func (s *Service) Cancel(ctx context.Context, id string) (client.Run, error) {
	return s.editRun(ctx, id, func(_ context.Context, l *ledger, e *entry, run *store.Run) error {
		switch {
		case run.State == client.RunCancelled:
		case run.State.Finished():
			return ended(run)
		default:
			l.finish(e, run, client.RunCancelled, client.ReasonRequested, "it was cancelled on request")
		}
		return nil
	})
}

// expectReport returns a run's policy, or refuses if the run is not one to report on.
func (l *ledger) expectReport(ctx context.Context, run *store.Run) (*policy, error) {
	if run.State.Finished() {
		return nil, ended(run)
	}
	if run.FiredAt == 0 {
		return nil, Refuse(client.CodeConflict, "the run has not been sent yet: report once its webhook arrives, or cancel it")
	}
	definition, err := l.tx.Definition(ctx, run.ScheduleID, run.Revision)
	if err != nil {
		return nil, err
	}
	p, err := l.service.policies.get(definition.Policy)
	if err == nil && p.Completion != client.CompletionCallback {
		return nil, Refuse(client.CodeConflict, "the run ends with its webhook's reply: to report on runs, save the schedule with completion: callback")
	}
	return p, err
}

func ended(run *store.Run) *Refusal {
	return Refuse(client.CodeConflict, "the run has already ended as %s, and that cannot be changed", run.State)
}

// editRun applies edit to one run, and returns the run as it leaves it.
func (s *Service) editRun(ctx context.Context, id string, edit func(context.Context, *ledger, *entry, *store.Run) error) (client.Run, error) {
	run, err := s.findRun(ctx, id)
	if err != nil {
		return client.Run{}, err
	}
	err = s.editRuns(ctx, []store.RunRef{{ID: run.ID, ScheduleID: run.ScheduleID}},
		func(ctx context.Context, l *ledger, e *entry, live *store.Run) error {
			run = live
			return edit(ctx, l, e, live)
		})
	if err != nil {
		return client.Run{}, err
	}
	return viewRun(run), nil
}
