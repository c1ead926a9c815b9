package runs

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
)

const (
	// takeBackDelay is how long after a device's access ends the server starts on
	// its schedules. A device whose clock is less slow than this has stopped by then.
	takeBackDelay = 65 * time.Minute

	takeBackInterval = 2 * time.Second
)

// Access is a request to register a device, or to change its access.
type Access struct {
	Until    time.Time // zero for no end
	NewToken bool
	Force    bool
}

// PutDevice registers a device, or sets when a registered one's access ends.
func (s *Service) PutDevice(ctx context.Context, id string, access Access) (view client.Device, created bool, err error) {
	var token, mayRunTwice string
	err = s.transactDevice(ctx, id, nil, func(ctx context.Context, l *ledger, device *store.Device) error {
		token, mayRunTwice = "", ""
		until := store.At(access.Until)
		if !access.Until.IsZero() {
			until = max(until, 1) // zero would mean never
		}
		if created = device == nil; created {
			if until != 0 && until <= l.now {
				return RefuseField(CodeInvalidValue, "access_until", "it has passed: give a later time, or leave it out")
			}
			device = &store.Device{ID: id, Terms: rand.Text(), CreatedAt: l.now}
		}
		if created || access.NewToken {
			token = "cbd_" + rand.Text()
			device.TokenHash = hashToken(token)
		}
		if until != device.AccessUntil {
			device.AccessUntil, device.Terms = until, rand.Text()
		}
		if end := max(until, l.now); access.Force && until != 0 && device.SeenAt != 0 && outlasts(device.StopsAt, end) {
			mayRunTwice = fmt.Sprintf("The server runs the recurring schedules of device %q from %s. Unless the device hears of this first, it goes on with them too, %s.",
				id, stamp(end.Add(takeBackDelay)), untilItStops(device))
			device.StopsAt = end
		}
		return l.tx.SaveDevice(ctx, device)
	})
	if err == nil {
		view, err = s.Device(ctx, id)
	}
	view.Token, view.MayRunTwice = token, mayRunTwice
	return view, created, err
}

// RevokeDevice removes a device, if there is one. Its token is what it would give
// its schedules up with, so while it has any, revoking takes force.
func (s *Service) RevokeDevice(ctx context.Context, id string, force bool) (result client.Return, err error) {
	err = s.transactAssigned(ctx, id, func(ctx context.Context, l *ledger, device *store.Device, open []*store.Assignment) error {
		result = client.Return{Returned: true}
		taken := 0
		for _, a := range open {
			if a.From != 0 {
				taken++
			}
			l.force(a)
		}
		if taken > 0 && !force {
			return Refuse(client.CodeConflict, "the device still runs %d of the schedules: unassign them and wait until it has given them up, or force it", taken)
		}
		if taken > 0 {
			result.MayRunTwice = fmt.Sprintf("The server runs the %d schedules of device %q from now. Occurrences after %s may also run on the device, %s.",
				taken, id, stamp(l.now), untilItStops(device))
		}
		return l.tx.DeleteDevice(ctx, id)
	})
	return result, err
}

// takeBack ends the recurring assignments of devices whose access has ended.
func (s *Service) takeBack(ctx context.Context) (time.Duration, error) {
	now, err := s.store.Now(ctx)
	if err != nil {
		return 0, err
	}
	stopped, err := s.store.StoppedDevices(ctx, now)
	if err != nil {
		return 0, err
	}
	for _, id := range stopped {
		var taken int
		err := s.transactAssigned(ctx, id, func(_ context.Context, l *ledger, device *store.Device, open []*store.Assignment) error {
			taken = l.takeBack(device, open)
			return nil
		})
		if err != nil {
			return 0, err
		}
		if taken > 0 {
			s.cfg.Log.Info("took schedules back from a device whose access has ended", "device", id, "schedules", taken)
		}
	}
	return takeBackInterval, nil
}

// takeBack leaves a one-time schedule alone: only its device knows whether it ran.
func (l *ledger) takeBack(device *store.Device, open []*store.Assignment) (taken int) {
	if device == nil || outlasts(device.StopsAt, l.now) {
		return 0
	}
	for _, a := range open {
		if _, once := l.entries[a.ScheduleID].timing.Once(); a.From != 0 && a.OneTime == 0 && !once {
			l.endAssignment(a, device.StopsAt.Add(takeBackDelay)-1)
			taken++
		}
	}
	return taken
}

// Device returns a device and its assignments.
func (s *Service) Device(ctx context.Context, id string) (client.Device, error) {
	device, err := s.store.Device(ctx, id)
	if err != nil {
		return client.Device{}, err
	}
	if device == nil {
		return client.Device{}, noDevice(id)
	}
	rows, err := s.store.AssignedSchedules(ctx, id)
	if err != nil {
		return client.Device{}, err
	}
	assignments, err := s.viewAssignments(ctx, rows)
	view := viewDevice(device, int64(len(assignments)))
	view.Assignments = assignments
	return view, err
}

// Devices returns the page of devices that follows a cursor.
func (s *Service) Devices(ctx context.Context, cursor string, limit int) (page client.DevicePage, err error) {
	after, err := readCursor[string](cursor)
	if err != nil || cursor != "" && CheckName("cursor", after) != nil {
		return page, badCursor()
	}
	rows, err := s.store.Devices(ctx, after, limit+1)
	if err != nil {
		return page, err
	}
	if len(rows) > limit {
		rows, page.NextCursor = rows[:limit], writeCursor(rows[limit-1].ID)
	}
	ids := make([]string, len(rows))
	for i := range rows {
		ids[i] = rows[i].ID
	}
	counts, err := s.store.CountAssignments(ctx, ids)
	page.Devices = make([]client.Device, len(rows))
	for i := range rows {
		page.Devices[i] = viewDevice(&rows[i], counts[rows[i].ID])
	}
	return page, err
}

func viewDevice(d *store.Device, schedules int64) client.Device {
	features, _ := decode[[]string](d.Features)
	return client.Device{
		ID: d.ID, AccessUntil: d.AccessUntil.Time(), AccessWaiting: d.SeenAt != 0 && d.TermsHeld != d.Terms, StopsAt: d.StopsAt.Time(),
		LastSeenAt: d.SeenAt.Time(), ClockAheadMS: d.ClockAheadMS, Features: features, Schedules: schedules, CreatedAt: d.CreatedAt.Time(),
	}
}

// transactDevice locks a device, which is nil if there is none, and then the
// schedules that choose names. A device is always locked before any schedule.
func (s *Service) transactDevice(ctx context.Context, id string,
	choose func(context.Context, *store.Tx) ([]string, error), work func(context.Context, *ledger, *store.Device) error,
) error {
	var device *store.Device
	return s.transactOn(ctx, func(ctx context.Context, tx *store.Tx) (_ []string, err error) {
		if err := tx.Lock(ctx, "device "+id); err != nil {
			return nil, err
		}
		if device, err = tx.Device(ctx, id); err != nil || choose == nil {
			return nil, err
		}
		return choose(ctx, tx)
	}, func(ctx context.Context, l *ledger) error { return work(ctx, l, device) })
}

// transactAssigned locks a device and all of its schedules.
func (s *Service) transactAssigned(ctx context.Context, id string, work func(context.Context, *ledger, *store.Device, []*store.Assignment) error) error {
	return s.transactDevice(ctx, id, func(ctx context.Context, tx *store.Tx) ([]string, error) {
		open, err := tx.DeviceAssignments(ctx, id)
		return scheduleIDs(open), err
	}, func(ctx context.Context, l *ledger, device *store.Device) error {
		open, err := l.assignments(ctx, func(e *entry) bool { return e.Device == id })
		if err != nil {
			return err
		}
		return work(ctx, l, device, open)
	})
}

func scheduleIDs(assignments []store.Assignment) []string {
	ids := make([]string, len(assignments))
	for i := range assignments {
		ids[i] = assignments[i].ScheduleID
	}
	return ids
}

// outlasts reports whether an end, which is never if it is unset, comes after an instant.
func outlasts(end, at store.Instant) bool {
	return end == 0 || end > at
}

// untilItStops says how long a device that is out of reach goes on.
func untilItStops(device *store.Device) string {
	if device == nil || device.StopsAt == 0 {
		return "until it next reaches the server"
	}
	return "until it next reaches the server, or its clock shows " + stamp(device.StopsAt)
}

func stamp(at store.Instant) string {
	return at.Time().Format(time.RFC3339)
}

// hashToken needs no salt or stretching, since a token is 128 random bits.
func hashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

func noDevice(id string) *Refusal {
	return Refuse(client.CodeNotFound, "there is no device %q: check the id, or register it first", id)
}
