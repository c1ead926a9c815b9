package device

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/cronbridge/cronbridge/internal/handover"
)

// owed is an answer to an order that the device does not follow: a version that
// it cannot run, or the return of a schedule that it never had.
type owed = handover.Holding

// Load makes the schedules of an agent with no server the given ones, by id.
func (a *Agent) Load(namespace string, definitions map[string]*handover.Definition) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	// With no server to share with, every occurrence is the device's.
	plan, always := handover.Plan{Namespace: namespace}, time.Unix(0, 0).UTC()
	for id, definition := range definitions {
		text, err := json.Marshal(definition)
		if err != nil {
			return fmt.Errorf("schedule %q: %w", id, err)
		}
		sum, revised := sha256.Sum256(text), *definition
		order := handover.Order{Assignment: id, ScheduleID: id, From: always, Version: int64(binary.BigEndian.Uint64(sum[:]) >> 1), Definition: &revised}
		if h := a.holdings[id]; h != nil && h.Version == order.Version {
			order.Definition = nil
		} else if h != nil {
			revised.Revision = h.Revision + 1
		}
		plan.Orders = append(plan.Orders, order)
	}
	if err := a.follow(&plan); err != nil {
		return err
	}
	if len(a.owed) > 0 {
		return fmt.Errorf("schedule %q: %s", a.owed[0].Assignment, a.owed[0].Problem)
	}
	return nil
}

// follow makes the device's schedules those of a plan. What is due is settled
// first, as the schedules were.
func (a *Agent) follow(plan *handover.Plan) error {
	now := a.look()
	a.settle(now)

	was := a.identity
	a.identity.Device, a.identity.Namespace = plan.Device, plan.Namespace
	a.identity.Terms, a.identity.AccessUntil = plan.Terms, plan.AccessUntil
	if a.identity != was {
		a.state.put(kindIdentity, "", a.identity)
	}
	wanted := make(map[string]string, len(plan.Orders))
	for i := range plan.Orders {
		wanted[plan.Orders[i].ScheduleID] = plan.Orders[i].Assignment
	}
	for id, h := range a.holdings {
		if wanted[id] != h.Assignment {
			delete(a.holdings, id)
			a.state.remove(kindHolding, id)
			a.state.remove(kindDefinition, id)
			a.cfg.Log.Info("dropped a schedule", "schedule", id)
		}
	}
	refused := a.owed
	a.owed = nil
	for i := range plan.Orders {
		if err := a.obey(&plan.Orders[i], refused, now); err != nil {
			return err
		}
	}
	a.settle(now) // which arms one-time schedules
	return a.state.commit()
}

// obey applies one order. refused is what the device has turned down so far.
func (a *Agent) obey(order *handover.Order, refused []owed, now time.Time) (err error) {
	h := a.holdings[order.ScheduleID]
	switch {
	case order.Return && h == nil:
		a.owed = append(a.owed, owed{Assignment: order.Assignment, Release: &handover.Release{}})
		return nil
	case order.Return:
		a.giveUp(h, now)
		return nil
	case order.Definition != nil:
		if h, err = a.store(order, h, now); err != nil {
			return err
		}
	default:
		if i := slices.IndexFunc(refused, func(o owed) bool { return o.Assignment == order.Assignment && o.Refused == order.Version }); i >= 0 {
			a.owed = append(a.owed, refused[i])
		}
	}
	if h != nil && !h.From.Equal(order.From) {
		h.From = order.From
		if h.moveCursor(time.Time{}); order.Definition != nil { // an edit is not in force for the time before it came
			h.moveCursor(now)
		}
		a.state.put(kindHolding, h.ScheduleID, h)
		a.cfg.Log.Info("took a schedule over", "schedule", h.ScheduleID, "revision", h.Revision)
	}
	return nil
}

// store keeps an order's definition, in place of that of old if it is not nil,
// and returns the holding as it then is. A version that it cannot run changes nothing.
func (a *Agent) store(order *handover.Order, old *holding, now time.Time) (_ *holding, err error) {
	h := holding{ScheduleID: order.ScheduleID, Assignment: order.Assignment}
	if old != nil {
		h = *old
	} else if h.past, err = load[spans](a.state, kindPast, h.ScheduleID); err != nil {
		return nil, err
	}
	d := order.Definition
	h.Version, h.Revision, h.Paused, h.Timing, h.DelayMS = order.Version, d.Revision, d.Paused, d.Timing, d.DelayMS
	h.LastSucceeded = later(h.LastSucceeded, d.LastSucceeded)

	problem := h.parse()
	if problem == nil && !d.Paused {
		problem = a.cfg.Guard.CheckURL(d.Target.URL)
	}
	if problem != nil {
		a.owed = append(a.owed, owed{Assignment: order.Assignment, Refused: order.Version, Problem: "on the device, " + problem.Error()})
		a.cfg.Log.Warn("cannot take a schedule", "schedule", h.ScheduleID, "revision", d.Revision, "error", problem)
		return old, nil
	}
	if at, _ := h.timing.Once(); h.Paused || !h.ArmedFor.Equal(at) {
		h.ArmedFor = time.Time{}
	}
	h.moveCursor(now)
	a.holdings[h.ScheduleID] = &h
	a.state.put(kindHolding, h.ScheduleID, &h)
	a.state.put(kindDefinition, h.ScheduleID, d)
	if old != nil {
		a.cfg.Log.Info("updated a schedule", "schedule", h.ScheduleID, "revision", h.Revision, "paused", h.Paused)
	}
	return &h, nil
}

// giveUp stops a schedule for good. The runs that it has begun go on to their end.
func (a *Agent) giveUp(h *holding, now time.Time) {
	if h.GivenUp {
		return
	}
	if h.GivenUp = true; !h.From.IsZero() {
		h.StoppedAt = now
		if !a.hasAccess(now) {
			h.StoppedAt = earlier(now, a.identity.AccessUntil.Add(-time.Millisecond))
		}
	}
	a.state.put(kindHolding, h.ScheduleID, h)
}
