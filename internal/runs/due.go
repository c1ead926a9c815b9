package runs

import (
	"context"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
)

// Due tells the built-in clock what to tick for now, which includes what is within
// the gate's head start, or else how long it may sleep. It goes by the store's time.
func (s *Service) Due(ctx context.Context, limit int) (client.Due, error) {
	type lane struct {
		name   store.Lane
		delay  time.Duration
		source client.Source
	}
	lanes := []lane{{store.LaneClock, -headStart, client.SourceBuiltin}}
	if s.cfg.Backstop > 0 {
		lanes = append(lanes, lane{store.LaneRemote, s.cfg.Backstop, client.SourceBackstop})
	}
	now, err := s.store.Now(ctx)
	if err != nil {
		return client.Due{}, err
	}
	due := client.Due{Invocations: []client.Invocation{}, NextInMS: time.Minute.Milliseconds()}
	for _, lane := range lanes {
		first, err := s.store.FirstDue(ctx, lane.name)
		if err != nil {
			return client.Due{}, err
		}
		if first == 0 {
			continue
		}
		wait := max(first.Add(lane.delay).Sub(now), 0)
		if due.NextInMS = min(due.NextInMS, wait.Milliseconds()); wait > 0 {
			continue
		}
		rows, err := s.store.Due(ctx, lane.name, now.Add(-lane.delay), limit-len(due.Invocations))
		if err != nil {
			return client.Due{}, err
		}
		for _, row := range rows {
			due.Invocations = append(due.Invocations, client.Invocation{ScheduleID: row.ScheduleID, ScheduledTime: row.At.Time(), Source: lane.source})
		}
	}
	return due, nil
}
