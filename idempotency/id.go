package idempotency

import (
	"strconv"
	"time"

	"github.com/google/uuid"
)

// RunID returns the id of a schedule's occurrence: a version 5 UUID of the
// namespace, the schedule's id and the instant, to the second. It leaves out
// the zone, the backend and the revision, so that no edit or move can give one
// occurrence two ids.
func RunID(namespace, scheduleID string, at time.Time) string {
	return nameID("run", namespace, scheduleID, at.UTC().Format(time.RFC3339))
}

// DerivedID returns a version 5 UUID for something that is no occurrence, such
// as a manual run. Whatever its parts, it is never a RunID.
func DerivedID(namespace, purpose, seed string) string {
	return nameID("derived", namespace, purpose, seed)
}

// nameID hashes the parts as netstrings ("3:run,"), which no choice of parts
// can make ambiguous. Servers, devices and hubs of every version must agree on
// the result, so neither this encoding nor the UUID namespace may ever change.
func nameID(parts ...string) string {
	space := uuid.UUID{0x7c, 0x1f, 0x5b, 0x0e, 0x93, 0xa4, 0x4d, 0x62, 0xb8, 0x57, 0x2e, 0xd0, 0x6a, 0xc9, 0x41, 0xf3}
	name := make([]byte, 0, 128)
	for _, part := range parts {
		name = strconv.AppendInt(name, int64(len(part)), 10)
		name = append(name, ':')
		name = append(name, part...)
		name = append(name, ',')
	}
	return uuid.NewSHA1(space, name).String()
}
