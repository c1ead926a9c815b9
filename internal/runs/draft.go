package runs

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/schedule"
	"github.com/cronbridge/cronbridge/translate"
	"github.com/cronbridge/cronbridge/webhook"
)

// maxName bounds an id, a group's name and who started a run, in characters.
const maxName = 200

// draft is a spec that has been checked against the schedule that it replaces.
// Making one changes nothing.
type draft struct {
	findings
	definition       store.Definition
	timing           *schedule.Schedule
	zoneDefaulted    bool
	secondsCollapsed bool
	policy           *policy
	origin           string
	changes          []string // the fields that differ from the current definition
	basis            basis
	madeAt           store.Instant
}

// basis is what a draft took from the schedule that it replaces, or zero if there was none.
type basis struct {
	revision, zoneDefaulted, secondsCollapsed int64
	home                                      translate.Backend
}

func basisOf(old *entry) basis {
	if old == nil {
		return basis{}
	}
	return basis{old.Revision, old.ZoneDefaulted, old.SecondsCollapsed, old.Home}
}

// holds reports whether an earlier draft may still be saved: the schedule that it
// replaces is as it was, and its last occurrence has not gone by in the meantime.
func (d *draft) holds(old *entry, now store.Instant) bool {
	return d.basis == basisOf(old) && (d.runsAfter(now) || !d.runsAfter(d.madeAt))
}

func (d *draft) runsAfter(at store.Instant) (runs bool) {
	if d.timing != nil {
		_, runs = d.timing.Next(at.Time())
	}
	return runs
}

// CheckName refuses text that cannot be an id or a group's name.
func CheckName(field, name string) error {
	var f findings
	if checkName(field, name, &f); f.refused() {
		return RefuseFields(client.CodeInvalidRequest, f...)
	}
	return nil
}

func checkName(field, name string, f *findings) {
	switch {
	case name == "":
		f.refuse(CodeRequired, field, "it is empty: give it a value")
	case utf8.RuneCountInString(name) > maxName:
		f.refuse(schedule.CodeOutOfRange, field, "it is over the limit of %d characters: shorten it", maxName)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		f.refuse(CodeInvalidValue, field, "%s has a control character or is not UTF-8: use printable text", excerpt(name))
	case name != strings.TrimSpace(name):
		f.refuse(CodeInvalidValue, field, "%s starts or ends with white space: remove it", excerpt(name))
	case name == "." || name == "..":
		f.refuse(CodeInvalidValue, field, "%q cannot be part of a URL: choose another", name)
	}
}

// draft checks a spec. old and current are the schedule that it replaces, or nil.
func (s *Service) draft(id string, spec client.Spec, old *entry, current *store.Definition, now store.Instant) *draft {
	d := &draft{basis: basisOf(old), madeAt: now}
	checkName("id", id, &d.findings)

	var storedTarget webhook.Target
	if old != nil {
		storedTarget, _ = decode[webhook.Target](current.Target) // saving again must mend a damaged one
	}
	s.checkTiming(d, spec, old)
	d.policy = checkPolicy(spec.Policy, d.timing, &d.findings)
	target, origin := checkTarget(s.cfg.Guard, spec.Target, storedTarget, &d.findings)
	payload := checkPayload(spec.Payload, target.Format, &d.findings)
	if old == nil || !old.policy.placedLike(d.policy) {
		s.checkPlacement(d.policy, &d.findings)
	}
	if d.refused() {
		return d
	}
	d.origin = origin
	d.definition = store.Definition{
		ScheduleID: id, Timing: encode(d.timing.Timing()), Policy: encode(d.policy.withoutDefaults()), Target: encode(target), Payload: payload,
	}
	if old != nil {
		d.changes = differences(current, &d.definition)
	}
	return d
}

// checkTiming runs the same checks as validation. What the old schedule took from
// defaults it keeps, and a timing that is unchanged is never refused for what has
// happened since, so that the same deploy always succeeds.
func (s *Service) checkTiming(d *draft, spec client.Spec, old *entry) {
	written := spec.Timing
	defaults := schedule.Defaults{Timezone: s.cfg.DefaultTimezone, Now: d.madeAt.Time()}
	placement := checkPolicy(client.Policy{Backend: spec.Backend, SinkExecution: spec.SinkExecution}, nil, new(findings))
	backend := s.wantedBackend(placement)
	if old != nil {
		was := old.timing.Timing()
		if old.ZoneDefaulted == 1 {
			defaults.Timezone = was.Timezone
		}
		if strings.TrimSpace(written.Anchor) == "" && sameInterval(written.Interval, was.Interval) {
			written.Anchor = was.Anchor
		}
		if old.SecondsCollapsed == 1 && old.policy.placedLike(placement) {
			// Under a default backend that has seconds, the same text would run sixty times as often.
			if collapsed, _ := translate.Check(written, translate.AWS, defaults); collapsed != nil && collapsed.Equal(old.timing) {
				written.Expression, d.secondsCollapsed = collapsed.Timing().Expression, true
			}
		}
		if old.Home != backend && old.policy.placedLike(placement) {
			// The server's default has changed, to a backend that may not be able to run it.
			if asWritten, _ := schedule.Parse(written, defaults); asWritten != nil && asWritten.Equal(old.timing) {
				backend = translate.Builtin
			}
		}
	}
	timing, diagnostics := translate.Check(written, backend, defaults)
	if timing != nil && old != nil && timing.Equal(old.timing) {
		diagnostics = slices.DeleteFunc(diagnostics, func(d schedule.Diagnostic) bool {
			return d.Code == schedule.CodeTimeInPast || d.Code == schedule.CodeNeverFires
		})
	}
	d.timing, d.findings = timing, append(d.findings, diagnostics...)
	d.secondsCollapsed = d.secondsCollapsed ||
		slices.ContainsFunc(diagnostics, func(d schedule.Diagnostic) bool { return d.Code == schedule.CodeSecondsCollapsed })
	d.zoneDefaulted = timing != nil && timing.Timing().Timezone == defaults.Timezone &&
		(strings.TrimSpace(written.Timezone) == "" || old != nil && old.ZoneDefaulted == 1)
}

// checkCursor speaks up if a new timing has occurrences that its id has settled
// already. A cursor is ahead of now after a device's return, or a clock's step back.
func (l *ledger) checkCursor(d *draft, e *entry) {
	if d.timing == nil || e == nil || e.Cursor <= l.now || e.Device != "" || e.State != store.StateDeleted && d.timing.Equal(e.timing) {
		return
	}
	if next, ok := d.timing.Next(l.now.Time()); !ok || store.At(next) > e.Cursor {
		return
	}
	const message = "this id is settled up to %s, and nothing runs before then: choose a later time, or another id"
	if d.runsAfter(e.Cursor) {
		d.warn(schedule.CodeTimeInPast, "id", message, e.Cursor.Time().Format(time.RFC3339))
	} else {
		d.refuse(schedule.CodeTimeInPast, "id", message, e.Cursor.Time().Format(time.RFC3339))
	}
}

func sameInterval(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	first, firstErr := schedule.ParseDuration(a)
	second, secondErr := schedule.ParseDuration(b)
	return firstErr == nil && secondErr == nil && first == second
}
