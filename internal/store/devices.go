package store

import "context"

// Device is a registered device. Take [Tx.Lock] on it before changing it.
type Device struct {
	ID        string
	TokenHash string
	Instance  string // the state file of the agent that first called
	Features  string // JSON, or "" until it has called

	AccessUntil Instant
	Terms       string  // changes with AccessUntil
	TermsHeld   string  // the terms that it last confirmed
	StopsAt     Instant // the latest end that it may have received; zero if that is never, or it has not called

	SeenAt       Instant
	ClockAheadMS int64
	CreatedAt    Instant
}

func (d *Device) fields() fields {
	return fields{
		text("id", &d.ID),
		text("token_hash", &d.TokenHash),
		text("instance", &d.Instance),
		text("features", &d.Features),
		instant("access_until", &d.AccessUntil),
		text("terms", &d.Terms),
		text("terms_held", &d.TermsHeld),
		instant("stops_at", &d.StopsAt),
		instant("seen_at", &d.SeenAt),
		number("clock_ahead_ms", &d.ClockAheadMS),
		instant("created_at", &d.CreatedAt),
	}
}

// Device returns a device, or nil.
func (r Reader) Device(ctx context.Context, id string) (*Device, error) {
	return selectRow[Device](ctx, r, "FROM devices WHERE id = ?", id)
}

// DeviceWithToken returns the device whose token has a hash, or nil.
func (r Reader) DeviceWithToken(ctx context.Context, hash string) (*Device, error) {
	return selectRow[Device](ctx, r, "FROM devices WHERE token_hash = ?", hash)
}

// Devices lists the devices after an id, in order.
func (r Reader) Devices(ctx context.Context, after string, limit int) ([]Device, error) {
	return selectRows[Device](ctx, r, "FROM devices WHERE id > ? ORDER BY id LIMIT ?", after, limit)
}

// StoppedDevices lists the devices that have stopped by now, and still have a recurring schedule.
func (r Reader) StoppedDevices(ctx context.Context, now Instant) ([]string, error) {
	return column[string](ctx, r, `SELECT id FROM devices AS d WHERE stops_at > 0 AND stops_at <= ? AND EXISTS (
		SELECT 1 FROM assignments WHERE ended_at = 0 AND device_id = d.id AND device_from > 0 AND one_time = 0)`, now)
}

// SaveDevice writes a device at once.
func (tx *Tx) SaveDevice(ctx context.Context, d *Device) error {
	return insertRows(ctx, tx, "devices", []*Device{d}, "ON CONFLICT (id) DO UPDATE SET "+d.fields()[1:].join("% = excluded.%"))
}

// DeleteDevice removes a device at once.
func (tx *Tx) DeleteDevice(ctx context.Context, id string) error {
	_, err := tx.exec(ctx, "DELETE FROM devices WHERE id = ?", id)
	return err
}
