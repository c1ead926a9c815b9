package runs

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/handover"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/schedule"
	"github.com/cronbridge/cronbridge/translate"
	"github.com/cronbridge/cronbridge/webhook"
)

const codeNotOnDevice schedule.Code = "unsupported_policy"

// DefineForDevice checks a spec as saving and then assigning it would, for an
// agent that has no server. The definition is nil if any diagnostic is an error.
// A time that has passed is none, so that the same file always loads.
func DefineForDevice(id string, spec client.Spec, guard *webhook.Guard, now time.Time) (*handover.Definition, []schedule.Diagnostic) {
	timing, diagnostics := translate.Check(spec.Timing, translate.Device, schedule.Defaults{Now: now})
	f := findings(slices.DeleteFunc(diagnostics, func(d schedule.Diagnostic) bool {
		return timing != nil && (d.Code == schedule.CodeTimeInPast || d.Code == schedule.CodeNeverFires || d.Code == schedule.CodeSoon)
	}))
	checkName("id", id, &f)
	p := checkPolicy(spec.Policy, timing, &f)
	checkDevicePolicy(p, &f)
	target, _ := checkTarget(guard, spec.Target, webhook.Target{}, &f)
	payload := checkPayload(spec.Payload, target.Format, &f)
	if f.refused() {
		return nil, f
	}
	return newDeviceDefinition(id, 1, timing, p, target, payload), f
}

func checkDevicePolicy(p *policy, f *findings) {
	if p.Overlap != client.OverlapSkip {
		f.refuse(codeNotOnDevice, "overlap", "a device never overlaps or queues runs: remove overlap, or use skip")
	}
	if p.CatchUp != client.CatchUpNone {
		f.refuse(codeNotOnDevice, "catch_up", "a device never catches up: remove catch_up, or use none")
	}
	if p.Completion != client.CompletionResponse {
		f.refuse(codeNotOnDevice, "completion", "on a device a run lasts until its target answers, for up to 24 hours: remove completion, or use response")
	}
}

// deviceDefinition returns a stored revision as a device gets it.
func (s *Service) deviceDefinition(d *store.Definition) (*handover.Definition, error) {
	if d == nil {
		return nil, errors.New("the assigned revision is no longer kept")
	}
	timing, timingErr := s.timings.get(d.Timing)
	p, policyErr := s.policies.get(d.Policy)
	target, targetErr := decode[webhook.Target](d.Target)
	if err := errors.Join(timingErr, policyErr, targetErr); err != nil {
		return nil, err
	}
	return newDeviceDefinition(d.ScheduleID, d.Revision, timing, p, target, d.Payload), nil
}

func newDeviceDefinition(id string, revision int64, timing *schedule.Schedule, p *policy, target webhook.Target, payload string) *handover.Definition {
	d := &handover.Definition{
		Revision: revision, Timing: timing.Timing(), Target: target, Payload: json.RawMessage(payload),
		Attempts: p.backoff.Attempts, MinBackoffMS: p.backoff.Min.Milliseconds(), MaxBackoffMS: p.backoff.Max.Milliseconds(),
	}
	if _, once := timing.Once(); !once { // a spread could outlast a one-time schedule's 15 minutes
		d.DelayMS = p.offset(id).Milliseconds()
	}
	return d
}

// lacking says why a device's agent cannot run a definition, or returns "" if it
// can, or has not yet said what it supports.
func lacking(device *store.Device, d *handover.Definition) string {
	features, _ := decode[[]string](device.Features)
	missing := slices.DeleteFunc(d.Needs(), func(need string) bool { return slices.Contains(features, need) })
	if device.SeenAt == 0 || len(missing) == 0 {
		return ""
	}
	return "the device's agent does not support " + strings.Join(missing, " or ") + ": upgrade it, or change the schedule"
}
