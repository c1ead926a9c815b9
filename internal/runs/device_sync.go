package runs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/handover"
	"github.com/cronbridge/cronbridge/internal/store"
)

const (
	// planBytes is roughly how much of definitions a plan carries. The agent calls again for the rest.
	planBytes = 2 << 20

	// imminent is how near a one-time schedule must be for the server to keep it,
	// since the device might hear of its turn too late.
	imminent = 10 * time.Second
)

// DeviceWithToken returns the id of the device that has a token.
func (s *Service) DeviceWithToken(ctx context.Context, token string) (string, error) {
	device, err := s.store.DeviceWithToken(ctx, hashToken(token))
	if err != nil {
		return "", err
	}
	if device == nil {
		return "", badDeviceToken()
	}
	return device.ID, nil
}

func badDeviceToken() *Refusal {
	return Refuse(client.CodeUnauthorized, "the device's token is wrong, or was revoked: register the device, and set CRONBRIDGE_DEVICE_TOKEN to the token that comes back")
}

// Sync takes a device's call, and returns its plan. A call that is repeated or late does no harm.
func (s *Service) Sync(ctx context.Context, deviceID, token string, call *handover.Call) (plan handover.Plan, err error) {
	if err := checkCall(call); err != nil {
		return plan, err
	}
	holdings := make(map[string]*handover.Holding, len(call.Holdings))
	for i := range call.Holdings {
		holdings[call.Holdings[i].Assignment] = &call.Holdings[i]
	}
	// Most calls bring no news, and so lock no schedule.
	choose := func(ctx context.Context, tx *store.Tx) ([]string, error) {
		open, err := tx.DeviceAssignments(ctx, deviceID)
		if err != nil {
			return nil, err
		}
		open = slices.DeleteFunc(open, func(a store.Assignment) bool { return settled(&a, holdings[a.ID]) })
		reported, err := reportedAssignments(ctx, tx, deviceID, call.Runs)
		return scheduleIDs(append(open, reported...)), err
	}
	err = s.transactDevice(ctx, deviceID, choose, func(ctx context.Context, l *ledger, device *store.Device) error {
		if device == nil || device.TokenHash != hashToken(token) {
			return badDeviceToken()
		}
		if call.Device != "" && call.Device != deviceID {
			return Refuse(client.CodeConflict, "the token is device %q's, and the agent's state file is device %.200q's: "+
				"use that device's token, or a new state file", deviceID, call.Device)
		}
		if device.Instance != "" && device.Instance != call.Instance {
			return Refuse(client.CodeConflict, "device %q belongs to an agent with another state file, and a second one could run its schedules twice: "+
				"use that file, or revoke the device and register it again", deviceID)
		}
		l.hear(device, call)
		if err := l.recordDeviceRuns(ctx, deviceID, call.Runs); err != nil {
			return err
		}
		definitions, err := l.negotiate(ctx, device, holdings)
		if err != nil {
			return err
		}
		if plan, err = l.planFor(ctx, device, definitions); err != nil {
			return err
		}
		return l.tx.SaveDevice(ctx, device)
	})
	return plan, err
}

func checkCall(call *handover.Call) error {
	const maxFeatures = 100
	var f findings
	checkName("instance", call.Instance, &f)
	if len(call.Runs) > handover.RunsPerCall || len(call.Features) > maxFeatures {
		f.refuse(CodeInvalidValue, "", "a call takes at most %d runs and %d features: send fewer at once", handover.RunsPerCall, maxFeatures)
	} else {
		for _, feature := range call.Features {
			checkName("features", feature, &f)
		}
		for i := range call.Runs {
			checkName("runs.assignment", call.Runs[i].Assignment, &f)
		}
	}
	if f.refused() {
		return RefuseFields(client.CodeInvalidRequest, f...)
	}
	return nil
}

// settled reports whether the device runs an assignment's latest version, and has nothing to say of it.
func settled(a *store.Assignment, h *handover.Holding) bool {
	return h != nil && h.Release == nil && a.From != 0 && h.Version == a.Version && a.VersionHeld == a.Version
}

// hear notes a call, and works out the latest end that the device may hold once it has been answered.
func (l *ledger) hear(device *store.Device, call *handover.Call) {
	confirmed := call.Terms == device.Terms
	switch {
	case device.SeenAt == 0 || device.AccessUntil == 0:
		device.StopsAt = device.AccessUntil
	case !outlasts(device.StopsAt, device.AccessUntil):
		device.StopsAt = device.AccessUntil
	case confirmed && device.TermsHeld != device.Terms:
		// An earlier end counts from when the device heard of it, or from what it had run by then.
		if end := max(device.AccessUntil, l.now, store.At(call.LatestRun)); outlasts(device.StopsAt, end) {
			device.StopsAt = end
		}
	}
	if confirmed {
		device.TermsHeld = device.Terms
	}
	device.Instance, device.Features = call.Instance, encode(call.Features)
	device.SeenAt, device.ClockAheadMS = l.now, call.Clock.Sub(l.now.Time()).Milliseconds()
}

// negotiate moves on each of the device's locked assignments, and returns the definitions to send, by assignment.
func (l *ledger) negotiate(ctx context.Context, device *store.Device, holdings map[string]*handover.Holding) (map[string]*handover.Definition, error) {
	open, err := l.assignments(ctx, func(e *entry) bool { return e.Device == device.ID })
	if err != nil {
		return nil, err
	}
	definitions, room := map[string]*handover.Definition{}, planBytes
	for _, a := range open {
		h := holdings[a.ID]
		if h == nil {
			h = &handover.Holding{}
		}
		if h.Version == a.Version {
			a.VersionHeld, a.Problem = a.Version, ""
		}
		switch {
		case h.Release != nil:
			// A clock that is ahead gives up no more than it has run.
			l.endAssignment(a, max(min(store.At(h.Release.StoppedAt), l.now), store.At(h.Release.LatestRun)))
		case a.State == client.AssignmentReturning || !outlasts(device.AccessUntil, l.now):
		case h.Version == a.Version:
			if a.From == 0 && !l.mustKeep(a) {
				l.grant(a)
			}
		case h.Refused == a.Version:
			a.Problem = storable(h.Problem)
		case room > 0:
			stored, err := l.tx.Definition(ctx, a.ScheduleID, a.Revision)
			if err != nil {
				return nil, err
			}
			if definitions[a.ID] = l.offer(a, stored, device); definitions[a.ID] != nil {
				room -= len(stored.Timing) + len(stored.Target) + len(stored.Payload)
			}
		}
	}
	return definitions, nil
}

// mustKeep reports whether the server should put off the hand-over of a one-time
// schedule: for a moment, to run an imminent one itself, or until an update, if it
// has settled a later revision, since the device would run the offered time as well.
func (l *ledger) mustKeep(a *store.Assignment) bool {
	e := l.entries[a.ScheduleID]
	if _, once := e.timing.Once(); !once {
		return false
	}
	l.settleDue(e)
	if e.State == client.StateCompleted {
		return a.OneTime == 1 && a.Revision != e.Revision
	}
	return e.NextAt > l.now && e.NextAt.Sub(l.now) < imminent
}

// offer returns the definition to send for an assignment, or nil if the device cannot run it.
func (l *ledger) offer(a *store.Assignment, stored *store.Definition, device *store.Device) *handover.Definition {
	definition, err := l.service.deviceDefinition(stored)
	if err != nil {
		a.Problem = fmt.Sprintf("the server cannot read it (%v): save it, and assign it again", err)
		return nil
	}
	if a.Problem = lacking(device, definition); a.Problem != "" {
		return nil
	}
	definition.Paused, definition.LastSucceeded = a.Paused == 1, l.entries[a.ScheduleID].LastSucceeded.Time()
	return definition
}

func (l *ledger) planFor(ctx context.Context, device *store.Device, definitions map[string]*handover.Definition) (handover.Plan, error) {
	plan := handover.Plan{Device: device.ID, Namespace: l.service.cfg.Namespace, Clock: l.now.Time(), Terms: device.Terms, AccessUntil: device.AccessUntil.Time()}
	if err := l.tx.FlushAssignments(ctx); err != nil {
		return plan, err
	}
	open, err := l.tx.DeviceAssignments(ctx, device.ID)
	plan.Orders = make([]handover.Order, len(open))
	for i := range open {
		a := &open[i]
		plan.Orders[i] = handover.Order{
			Assignment: a.ID, ScheduleID: a.ScheduleID, From: a.From.Time(), Return: a.State == client.AssignmentReturning,
			Version: a.Version, Definition: definitions[a.ID],
		}
	}
	return plan, err
}

// storable cuts a device's words to a length and a form that either database holds.
func storable(text string) string {
	return strings.ReplaceAll(fmt.Sprintf("%.*s", maxMessage, text), "\x00", "\uFFFD")
}
