package server

import (
	"context"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/runs"
	"github.com/cronbridge/cronbridge/providers/builtin"
)

// localGate wires the built-in clock to the gate in the same process.
type localGate struct {
	service *runs.Service
}

func (g localGate) Due(ctx context.Context, limit int) ([]builtin.Tick, time.Duration, error) {
	due, err := g.service.Due(ctx, limit)
	ticks, nextIn := Ticks(due)
	return ticks, nextIn, err
}

func (g localGate) Invoke(ctx context.Context, ticks []builtin.Tick) error {
	_, _, err := g.service.Invoke(ctx, Invocations(ticks))
	return err
}

// Ticks puts what is due in the built-in clock's terms.
func Ticks(due client.Due) (ticks []builtin.Tick, nextIn time.Duration) {
	ticks = make([]builtin.Tick, len(due.Invocations))
	for i, invocation := range due.Invocations {
		ticks[i] = builtin.Tick{ScheduleID: invocation.ScheduleID, Time: invocation.ScheduledTime, Backstop: invocation.Source == client.SourceBackstop}
	}
	return ticks, time.Duration(due.NextInMS) * time.Millisecond
}

// Invocations puts the built-in clock's ticks in the gate's terms.
func Invocations(ticks []builtin.Tick) []client.Invocation {
	invocations := make([]client.Invocation, len(ticks))
	for i, tick := range ticks {
		invocations[i] = client.Invocation{ScheduleID: tick.ScheduleID, ScheduledTime: tick.Time, Source: client.SourceBuiltin}
		if tick.Backstop {
			invocations[i].Source = client.SourceBackstop
		}
	}
	return invocations
}
