package runs

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/idempotency"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/webhook"
)

// RunNow starts a manual run, which leaves its schedule alone. Calls with the same
// nonce make one run; with none, each makes its own.
func (s *Service) RunNow(ctx context.Context, scheduleID string, request client.ManualRun, nonce string) (client.Run, error) {
	id := idempotency.DerivedID(s.cfg.Namespace, "manual", cmp.Or(nonce, rand.Text()))
	return s.startManual(ctx, scheduleID, id, func(ctx context.Context, l *ledger, format webhook.Format) (detail, error) {
		var f findings
		d := detail{DryRun: request.DryRun, StartedBy: strings.TrimSpace(request.StartedBy)}
		if d.StartedBy != "" {
			checkName("started_by", d.StartedBy, &f)
		}
		d.Payload = json.RawMessage(checkPayload(request.Payload, format, &f))
		if f.refused() {
			return d, RefuseFields(client.CodeInvalidRequest, f...)
		}
		return d, nil
	})
}

// Retry repeats a failed run under a new id, since a hub would drop the old one as
// a duplicate. Asking again returns the same new run.
func (s *Service) Retry(ctx context.Context, runID, startedBy string) (client.Run, error) {
	failed, err := s.findRun(ctx, runID)
	if err != nil {
		return client.Run{}, err
	}
	if failed.State != client.RunFailed {
		return client.Run{}, Refuse(client.CodeConflict, "the run is %s, and only a failed one can be retried: run the schedule now instead", failed.State)
	}
	if startedBy = strings.TrimSpace(startedBy); startedBy != "" {
		if err := CheckName("started_by", startedBy); err != nil {
			return client.Run{}, err
		}
	}
	id := idempotency.DerivedID(s.cfg.Namespace, "retry", failed.ID)
	return s.startManual(ctx, failed.ScheduleID, id, func(ctx context.Context, l *ledger, _ webhook.Format) (detail, error) {
		d, err := l.repeatOf(ctx, failed)
		d.StartedBy = startedBy
		return d, err
	})
}

// repeatOf returns the detail of a run that sends what another sent.
func (l *ledger) repeatOf(ctx context.Context, run *store.Run) (detail, error) {
	d, err := decode[detail](run.Detail)
	if err != nil {
		return d, err
	}
	if d.Original != nil { // a retry of a retry
		d.Original.ID = run.ID
		return d, nil
	}
	definition, err := l.tx.Definition(ctx, run.ScheduleID, run.Revision)
	if err != nil {
		return d, err
	}
	if definition == nil {
		return d, Refuse(client.CodeConflict, "revision %d of the schedule is no longer kept: run the schedule now instead", run.Revision)
	}
	if d.Payload == nil {
		d.Payload = json.RawMessage(cmp.Or(definition.Payload, "{}"))
	}
	d.Original = &original{ID: run.ID, Revision: run.Revision, Timing: definition.Timing, At: run.At, LastSucceeded: run.LastSucceeded}
	return d, nil
}

// startManual starts the manual run with that id, unless it exists. describe is
// given the format of the schedule's target.
func (s *Service) startManual(ctx context.Context, scheduleID, id string,
	describe func(context.Context, *ledger, webhook.Format) (detail, error),
) (client.Run, error) {
	var run *store.Run
	err := s.transact(ctx, []string{scheduleID}, func(ctx context.Context, l *ledger) (err error) {
		if run, err = l.tx.Run(ctx, id); run != nil || err != nil {
			return err
		}
		e := l.schedule(scheduleID)
		if e == nil {
			return noSchedule(scheduleID)
		}
		if e.State == client.StatePaused || e.State == client.StateDisabled {
			return Refuse(client.CodeConflict, "the schedule is %s: resume it first", e.State)
		}
		if e.ServerUntil != 0 {
			return Refuse(client.CodeConflict, "the schedule runs only on device %q: unassign it to run it from the server", e.Device)
		}
		current, err := l.definitions(ctx)
		if err != nil {
			return err
		}
		target, err := decode[webhook.Target](current[e.ID].Target)
		if err != nil {
			return err
		}
		d, err := describe(ctx, l, target.Format)
		if err != nil {
			return err
		}
		if d.DryRun && target.Format == webhook.FlowLike { // also a retry, whose target may have changed
			return RefuseField(CodeInvalidValue, "dry_run", "a flow-like hub would run it for real: to do that, run it now without dry_run")
		}
		run = l.addRun(e, id, l.now, client.SourceManual)
		run.Detail = encode(d)
		l.send(e, run)
		return nil
	})
	if err != nil {
		return client.Run{}, err
	}
	return viewRun(run), nil
}
