package runs

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/schedule"
	"github.com/cronbridge/cronbridge/translate"
)

// confirmWithin is how near a one-time schedule must be for assigning it to need confirming.
const confirmWithin = 5 * time.Minute

// Assign offers a schedule to a device or, if that device has it, sends it the
// schedule as it now is. Package handover says how it then changes hands.
func (s *Service) Assign(ctx context.Context, id string, request client.AssignRequest) (client.Schedule, error) {
	deviceID := strings.TrimSpace(request.Device)
	if err := CheckName("device", deviceID); err != nil {
		return client.Schedule{}, err
	}
	choose := func(context.Context, *store.Tx) ([]string, error) { return []string{id}, nil }
	err := s.transactDevice(ctx, deviceID, choose, func(ctx context.Context, l *ledger, device *store.Device) error {
		e := l.schedule(id)
		if e == nil {
			return noSchedule(id)
		}
		a, err := l.assignment(ctx, e)
		switch {
		case err != nil:
			return err
		case a != nil && a.State == client.AssignmentReturning:
			return Refuse(client.CodeConflict, "device %q has yet to give the schedule up: wait for that, or force its return", a.DeviceID)
		case a != nil && a.DeviceID != deviceID:
			return Refuse(client.CodeConflict, "the schedule is assigned to device %q: unassign it first", a.DeviceID)
		case device == nil:
			return noDevice(deviceID)
		}
		if err := l.checkRunnable(ctx, e, device); err != nil {
			return err
		}
		if a == nil {
			if err := l.checkTimely(e, device, request.Confirm); err != nil {
				return err
			}
			e.Device = deviceID
			a = l.tx.AddAssignment(store.Assignment{
				ID: rand.Text(), ScheduleID: id, DeviceID: deviceID, State: client.AssignmentOffered, AssignedAt: l.now,
			})
		}
		if outdated(a, e.Schedule) {
			_, once := e.timing.Once()
			a.Revision, a.Paused, a.OneTime = e.Revision, flag(halted(e.Schedule)), flag(once)
			a.Version, a.Problem = a.Version+1, ""
		}
		return nil
	})
	if err != nil {
		return client.Schedule{}, err
	}
	return s.Schedule(ctx, id)
}

// checkRunnable refuses a schedule that no device can run, or this one cannot.
func (l *ledger) checkRunnable(ctx context.Context, e *entry, device *store.Device) error {
	stored, err := l.tx.Definition(ctx, e.ID, e.Revision)
	if err != nil {
		return err
	}
	definition, err := l.service.deviceDefinition(stored)
	if err != nil {
		return Refuse(client.CodeInvalidSchedule, "the schedule cannot be read (%v): save it again", err)
	}
	f := findings(translate.For(e.timing, translate.Device, l.now.Time()).Diagnostics)
	checkDevicePolicy(e.policy, &f)
	if why := lacking(device, definition); why != "" && !f.refused() {
		f.refuse(schedule.CodeUnsupportedSyntax, "device", "%s", why)
	}
	if f.refused() {
		return RefuseFields(client.CodeInvalidSchedule, f...)
	}
	return nil
}

// checkTimely refuses a new assignment that comes too late. It never applies to an update.
func (l *ledger) checkTimely(e *entry, device *store.Device, confirmed bool) error {
	var f findings
	at, once := e.timing.Once()
	field := "run_at"
	if e.timing.Timing().ScheduledFor != nil {
		field = "scheduled_for"
	}
	switch {
	case !outlasts(device.AccessUntil, l.now):
		return Refuse(client.CodeConflict, "the access of device %q ended at %s: give it a later access_until", device.ID, stamp(device.AccessUntil))
	case !once:
	case store.At(at) <= max(l.now, e.Cursor):
		f.refuse(schedule.CodeTimeInPast, field, "its time has passed: save it with a later one, and then assign it")
	case !outlasts(device.AccessUntil, store.At(at)):
		f.refuse(schedule.CodeOutOfRange, field, "the device's access ends first, at %s, so nothing would run it: give the device a later access_until", stamp(device.AccessUntil))
	case at.Sub(l.now.Time()) < confirmWithin && !confirmed:
		return Refuse(client.CodeNeedsConfirmation, "its time is only %s away, and it is lost if the hand-over breaks off: confirm to assign it all the same",
			at.Sub(l.now.Time()).Round(time.Second))
	}
	if f.refused() {
		return RefuseFields(client.CodeInvalidSchedule, f...)
	}
	return nil
}

// Unassign asks for a schedule back, also one that was deleted. Unless it is
// forced, the server starts on it only once the device has given it up.
func (s *Service) Unassign(ctx context.Context, id string, force bool) (result client.Return, err error) {
	err = s.transact(ctx, []string{id}, func(ctx context.Context, l *ledger) error {
		result = client.Return{Returned: true}
		e := l.entries[id]
		if e == nil {
			return noSchedule(id)
		}
		a, err := l.assignment(ctx, e)
		if a == nil {
			return err
		}
		if !force || a.From == 0 {
			l.recall(a)
			result.Returned = a.EndedAt != 0
			return nil
		}
		device, err := l.tx.Device(ctx, a.DeviceID)
		l.force(a)
		result.MayRunTwice = l.mayRunTwice(e, a, device)
		return err
	})
	return result, err
}

// mayRunTwice says what a forced return has put at risk.
func (l *ledger) mayRunTwice(e *entry, a *store.Assignment, device *store.Device) string {
	at, once := e.timing.Once()
	switch {
	case e.State == store.StateDeleted || e.State == client.StateCompleted:
		return fmt.Sprintf("The server has nothing left to run, so nothing runs twice unless the schedule is saved anew. Device %q goes on with what it has, %s.",
			a.DeviceID, untilItStops(device))
	case once:
		return fmt.Sprintf("The run at %s is now the server's. Device %q may run it too, under the same run id: it keeps the schedule %s.",
			stamp(store.At(at)), a.DeviceID, untilItStops(device))
	}
	return fmt.Sprintf("Each occurrence after %s may run both on the server and on device %q, under the same run id. The device goes on %s.",
		stamp(a.Until), a.DeviceID, untilItStops(device))
}

// grant gives the device every occurrence that the server has not settled. From
// here on, the server's side has nothing due.
func (l *ledger) grant(a *store.Assignment) {
	e := l.entries[a.ScheduleID]
	l.settleDue(e)
	e.Cursor = max(e.Cursor, l.now)
	e.ServerUntil, e.NextAt = e.Cursor+1, 0
	a.State, a.From = client.AssignmentOnDevice, e.ServerUntil
}

// recall withdraws an offer, or asks the device to give a schedule up.
func (l *ledger) recall(a *store.Assignment) {
	if a.From == 0 {
		l.endAssignment(a, 0)
	} else {
		a.State = client.AssignmentReturning
	}
}

// recallRemoved asks for the schedules that this ledger has deleted. Until they
// are back, a new schedule of the same id does not run.
func (l *ledger) recallRemoved(ctx context.Context) error {
	open, err := l.assignments(ctx, func(e *entry) bool { return e.State == store.StateDeleted && e.halt != "" })
	for _, a := range open {
		l.recall(a)
	}
	return err
}

// force takes a schedule back from now, without its device's word.
func (l *ledger) force(a *store.Assignment) {
	a.State = store.AssignmentForced
	l.endAssignment(a, l.now)
}

// endAssignment gives the server the occurrences after an instant. If the device
// never took over, the server has them all already.
func (l *ledger) endAssignment(a *store.Assignment, until store.Instant) {
	e := l.entries[a.ScheduleID]
	e.Device, e.ServerUntil, a.EndedAt = "", 0, l.now
	if a.From != 0 {
		l.pass(e, until)
		a.Until = e.Cursor
		l.replan(e) // which settles any occurrence whose tick came while the device had it
	}
}

// pass moves a cursor over occurrences that were a device's.
func (l *ledger) pass(e *entry, to store.Instant) {
	if e.Cursor = max(e.Cursor, to); e.State == client.StateActive {
		l.advance(e, to)
	}
}

// assignment returns the live form of a schedule's open assignment, or nil.
func (l *ledger) assignment(ctx context.Context, e *entry) (*store.Assignment, error) {
	open, err := l.assignments(ctx, func(other *entry) bool { return other == e })
	if len(open) == 0 {
		return nil, err
	}
	return open[0], err
}

// assignments returns the live form of the open assignments of the locked
// schedules that meet a condition. It makes no query unless one is assigned.
func (l *ledger) assignments(ctx context.Context, meets func(*entry) bool) ([]*store.Assignment, error) {
	ids := l.ids(func(e *entry) bool { return e.Device != "" && meets(e) })
	if len(ids) == 0 {
		return nil, nil
	}
	return l.tx.EditOpenAssignments(ctx, ids)
}

// viewAssignments returns the assignments of those schedules that have one, in order of id.
func (s *Service) viewAssignments(ctx context.Context, rows []store.Schedule) ([]client.Assignment, error) {
	assigned := map[string]*store.Schedule{}
	var ids []string
	for i := range rows {
		if row := &rows[i]; row.Device != "" {
			assigned[row.ID], ids = row, append(ids, row.ID)
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	open, err := s.store.OpenAssignments(ctx, ids)
	views := make([]client.Assignment, len(open))
	for i := range open {
		a := &open[i]
		views[i] = client.Assignment{
			ScheduleID: a.ScheduleID, Device: a.DeviceID, State: a.State, From: a.From.Time(),
			Revision: a.Revision, Paused: a.Paused == 1, Received: a.VersionHeld == a.Version,
			UpdateWaiting: a.State != client.AssignmentReturning && outdated(a, assigned[a.ScheduleID]),
			Problem:       a.Problem, AssignedAt: a.AssignedAt.Time(),
		}
	}
	slices.SortFunc(views, func(a, b client.Assignment) int { return strings.Compare(a.ScheduleID, b.ScheduleID) })
	return views, err
}

// showAssignments adds to some schedules' views where they are assigned.
func (s *Service) showAssignments(ctx context.Context, rows []store.Schedule, views []client.Schedule) error {
	assignments, err := s.viewAssignments(ctx, rows)
	for i := range views {
		at, found := slices.BinarySearchFunc(assignments, views[i].ID, func(a client.Assignment, id string) int { return strings.Compare(a.ScheduleID, id) })
		if found {
			views[i].Device = &assignments[at]
		}
	}
	return err
}

// outdated reports whether a schedule has changed since its device was last sent it.
func outdated(a *store.Assignment, row *store.Schedule) bool {
	return a.Revision != row.Revision || a.Paused != flag(halted(row))
}

func halted(row *store.Schedule) bool {
	return row.State == client.StatePaused || row.State == client.StateDisabled
}

func flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
