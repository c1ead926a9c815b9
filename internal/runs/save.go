package runs

import (
	"context"
	"strconv"
	"strings"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
)

const savesPerBatch = 200

// save is one request to save a schedule, and its result.
type save struct {
	id, ifMatch string
	spec        client.Spec

	refusal    *Refusal
	created    bool
	row        store.Schedule
	definition *store.Definition
	warnings   findings
}

// Save creates or replaces a schedule. ifMatch is an If-Match header, or "".
func (s *Service) Save(ctx context.Context, id string, spec client.Spec, ifMatch string) (saved client.Schedule, created bool, err error) {
	if err := CheckName("id", id); err != nil {
		return saved, false, err
	}
	request := &save{id: id, ifMatch: ifMatch, spec: spec}
	if err := s.saves.do(ctx, request); err != nil {
		return saved, false, err
	}
	if request.refusal != nil {
		return saved, false, request.refusal
	}
	views, err := s.describe(ctx, []store.Schedule{request.row}, map[string]*store.Definition{id: request.definition})
	if err != nil {
		return saved, false, err
	}
	views[0].Diagnostics = request.warnings
	return views[0], request.created, nil
}

// saveBatch saves many callers' schedules in one commit. Each is accepted or refused alone.
func (s *Service) saveBatch(ctx context.Context, requests []*save) error {
	ids := make([]string, len(requests))
	for i, request := range requests {
		ids[i] = request.id
	}
	return s.transact(ctx, ids, func(ctx context.Context, l *ledger) error {
		current, err := l.definitions(ctx)
		if err != nil {
			return err
		}
		for _, request := range requests {
			if request.refusal = l.checkRevision(request.id, request.ifMatch); request.refusal != nil {
				continue
			}
			d := s.draft(request.id, request.spec, l.schedule(request.id), current[request.id], l.now)
			if l.checkCursor(d, l.entries[request.id]); d.refused() {
				request.refusal = RefuseFields(client.CodeInvalidSchedule, d.findings...)
				continue
			}
			request.created = l.schedule(request.id) == nil
			e, revised := l.save(d)
			if revised {
				current[request.id] = &d.definition
			}
			request.row, request.definition, request.warnings = *e.Schedule, current[request.id], d.findings
		}
		return nil
	})
}

// save applies a draft that has no errors, and reports whether that made a new revision.
func (l *ledger) save(d *draft) (e *entry, revised bool) {
	id := d.definition.ScheduleID
	e = l.schedule(id)
	created := e == nil
	if created {
		e = l.create(id)
	}
	if e.ZoneDefaulted = 0; d.zoneDefaulted {
		e.ZoneDefaulted = 1
	}
	if e.SecondsCollapsed = 0; d.secondsCollapsed {
		e.SecondsCollapsed = 1
	}
	if !created && len(d.changes) == 0 {
		return e, false
	}
	retimed := created || !d.timing.Equal(e.timing)
	if !created && (retimed || !d.policy.placedLike(e.policy)) {
		l.settleDue(e)
		l.replan(e)
	}

	e.Revision++
	e.UpdatedAt = l.now
	e.timing, e.policy = d.timing, d.policy
	e.Timing, e.Policy, e.Origin = d.definition.Timing, d.definition.Policy, d.origin
	d.definition.Revision, d.definition.SavedAt = e.Revision, l.now
	l.tx.AddDefinition(&d.definition)

	if retimed && e.State != client.StatePaused && e.State != client.StateDisabled {
		l.activate(e)
	}
	l.place(e)
	return e, true
}

// create makes a schedule's row, or takes over the one that a deleted schedule
// left, whose runs may still be going.
func (l *ledger) create(id string) *entry {
	e := l.entries[id]
	if e == nil {
		e = &entry{Schedule: l.tx.AddSchedule(store.Schedule{ID: id})}
		l.add(e)
	}
	e.CreatedAt, e.Failures, e.LastSucceeded = l.now, 0, 0
	e.Home, e.BackstopAt = "", 0
	return e
}

// NoRevision stands in for an If-Match header, and is matched only by a schedule that does not exist.
const NoRevision = "none"

// checkRevision holds a schedule to an If-Match header.
func (l *ledger) checkRevision(id, ifMatch string) *Refusal {
	switch e := l.schedule(id); {
	case ifMatch == "", ifMatch == NoRevision && e == nil:
		return nil
	case ifMatch == NoRevision:
		return Refuse(client.CodePreconditionFailed, "there is already a schedule %q: choose another id, or leave out If-None-Match to replace it", id)
	case e == nil:
		return Refuse(client.CodePreconditionFailed, "there is no schedule %q to match If-Match: leave the header out to create it", id)
	case !matches(ifMatch, strconv.FormatInt(e.Revision, 10)):
		return Refuse(client.CodePreconditionFailed, "the schedule is at revision %d, which If-Match does not name: read it again, and repeat your change", e.Revision)
	}
	return nil
}

// matches reports whether an If-Match header lists a version. It takes a tag
// without its quotes too, and one that a proxy has marked as weak.
func matches(ifMatch, version string) bool {
	for tag := range strings.SplitSeq(ifMatch, ",") {
		if tag = strings.TrimSpace(tag); tag == "*" || strings.Trim(strings.TrimPrefix(tag, "W/"), `"`) == version {
			return true
		}
	}
	return false
}
