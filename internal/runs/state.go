package runs

import (
	"context"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
)

// Pause stops a schedule until it is resumed. One that is not active stays as it is.
func (s *Service) Pause(ctx context.Context, id string) (client.Schedule, error) {
	return s.change(ctx, id, (*ledger).pause)
}

// Resume starts a paused or disabled schedule again, from now.
func (s *Service) Resume(ctx context.Context, id string) (client.Schedule, error) {
	return s.change(ctx, id, (*ledger).resume)
}

func (s *Service) change(ctx context.Context, id string, apply func(*ledger, *entry)) (client.Schedule, error) {
	err := s.transact(ctx, []string{id}, func(_ context.Context, l *ledger) error {
		e := l.schedule(id)
		if e == nil {
			return noSchedule(id)
		}
		apply(l, e)
		return nil
	})
	if err != nil {
		return client.Schedule{}, err
	}
	return s.Schedule(ctx, id)
}

// Delete removes a schedule, if there is one. Its runs stay until retention ends.
func (s *Service) Delete(ctx context.Context, id, ifMatch string) error {
	return s.transact(ctx, []string{id}, func(_ context.Context, l *ledger) error {
		e := l.schedule(id)
		if e == nil {
			return nil
		}
		if refusal := l.checkRevision(id, ifMatch); refusal != nil {
			return refusal
		}
		l.remove(e, client.ReasonDeleted)
		return nil
	})
}

func (l *ledger) pause(e *entry) {
	l.settleDue(e)
	if e.State == client.StateActive {
		l.setState(e, client.StatePaused)
	}
	e.halt = client.ReasonPaused
}

func (l *ledger) resume(e *entry) {
	if e.State == client.StateDisabled {
		e.Failures = 0
	}
	if e.State == client.StatePaused || e.State == client.StateDisabled {
		l.activate(e)
	}
}

func (l *ledger) remove(e *entry, reason client.Reason) {
	l.settleDue(e)
	l.setState(e, store.StateDeleted)
	e.Group, e.halt = "", reason
}

// disable stops an active schedule. What is due is recorded, and cancelled rather than sent.
func (l *ledger) disable(e *entry, why string) {
	if e.State != client.StateActive {
		return
	}
	e.halt = client.ReasonDisabled
	l.settleDue(e)
	l.setState(e, client.StateDisabled)
	e.DisabledReason = why
	l.disabled = append(l.disabled, e)
}

// activate starts a schedule from now, so that nothing earlier is caught up. The
// cursor never moves back, even if the clock has.
func (l *ledger) activate(e *entry) {
	l.setState(e, client.StateActive)
	e.ActiveSince = max(e.Cursor, l.now)
	l.advance(e, l.now)
}

// advance moves an active schedule's cursor, and completes it if no occurrence is left.
func (l *ledger) advance(e *entry, to store.Instant) {
	e.Cursor = max(e.Cursor, to)
	if next, ok := e.timing.Next(e.Cursor.Time()); !ok {
		l.setState(e, client.StateCompleted)
	} else if e.ServerUntil == 0 { // or else it is a device's, and never due here
		e.NextAt = store.At(next)
	}
}

// setState is the one place where a schedule's state changes.
func (l *ledger) setState(e *entry, state client.State) {
	if stopped(e.State) || stopped(state) {
		l.tx.AddPastState(store.PastState{ScheduleID: e.ID, EndedAt: l.now, State: e.State, Reason: e.DisabledReason})
	}
	e.State, e.DisabledReason, e.NextAt, e.UpdatedAt = state, "", 0, l.now
	l.replan(e)
}

// stopped reports whether occurrences pass without a record in some state, so that only its history can explain them.
func stopped(state client.State) bool {
	return state == client.StatePaused || state == client.StateDisabled || state == store.StateDeleted
}
