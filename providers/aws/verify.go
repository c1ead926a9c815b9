package aws

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/providers/internal/wire"
)

// detail is inputFormat with its tokens filled in. It alone identifies a tick:
// the event's own id and time change from one delivery to the next.
type detail struct {
	Timer         string `json:"timer"`
	ScheduledTime string `json:"scheduled_time"`
	ScheduleARN   string `json:"schedule_arn"`
}

// Verify implements [providers.Provider]. It takes a whole event, or its detail
// alone. EventBridge signs nothing, so the invoke token is the proof.
func (p *Provider) Verify(_ context.Context, c providers.Callback) (providers.Tick, error) {
	var body struct {
		detail
		Detail detail `json:"detail"`
	}
	if json.Unmarshal(c.Body, &body) != nil {
		return providers.Tick{}, providers.ErrNotOurs
	}
	tick := body.Detail
	if tick.ScheduleARN == "" {
		tick = body.detail
	}
	if tick.ScheduleARN == "" {
		return providers.Tick{}, providers.ErrNotOurs
	}
	if !c.Trusted {
		return providers.Tick{}, fmt.Errorf("%w: set the stack's InvokeToken to this server's invoke token", providers.ErrUnauthorized)
	}
	// The token is what authenticates. This only catches a second account that is wired to the same bus.
	if schedule, err := arn.Parse(tick.ScheduleARN); err == nil && schedule.AccountID != p.account {
		return providers.Tick{}, fmt.Errorf("%w: the schedule is in another AWS account than --aws-role-arn", providers.ErrUnauthorized)
	}
	return wire.Tick(tick.Timer, tick.ScheduledTime)
}
