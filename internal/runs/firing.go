package runs

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/webhook"
)

// message is a run, ready to send.
type message struct {
	target webhook.Target
	firing webhook.Firing
	policy *policy
}

// compose makes a run's webhook from what cannot change, so every attempt has the same body.
func (s *Service) compose(d *store.Delivery) (message, error) {
	extra, detailErr := decode[detail](d.Detail)
	timingColumn, revision, at, lastSucceeded := d.Timing, d.Revision, d.At, d.LastSucceeded
	if o := extra.Original; o != nil {
		timingColumn, revision, at, lastSucceeded = o.Timing, o.Revision, o.At, o.LastSucceeded
	}
	timing, timingErr := s.timings.get(timingColumn)
	p, policyErr := s.policies.get(d.Policy)
	target, targetErr := s.targets.get(d.Target)
	if err := errors.Join(detailErr, timingErr, policyErr, targetErr); err != nil {
		return message{}, err
	}

	written, zone := timing.Timing(), timing.Location()
	firing := webhook.Firing{
		RunID: d.ID, ScheduleID: d.ScheduleID, Revision: revision, Source: string(d.Source),
		DryRun: extra.DryRun, StartedBy: extra.StartedBy,

		ScheduledTime:         at.Time().In(zone),
		FiredAt:               d.FiredAt.Time().In(zone),
		LateByMS:              int64(d.FiredAt - at),
		PreviousScheduledTime: optional(timing.Prev(at.Time())),
		NextScheduledTime:     optional(timing.Next(at.Time())),
		LastSucceededTime:     optional(lastSucceeded.Time().In(zone), lastSucceeded != 0),

		Timezone: written.Timezone, Expression: written.Expression, Interval: written.Interval,
		Payload: extra.Payload,
	}
	if firing.Payload == nil {
		firing.Payload = json.RawMessage(d.Payload)
	}
	if extra.Original != nil {
		firing.RetryOf = extra.Original.ID
	}
	return message{target, firing, p}, nil
}

func optional(t time.Time, exists bool) *time.Time {
	if !exists {
		return nil
	}
	return &t
}
