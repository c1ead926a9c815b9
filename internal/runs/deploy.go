package runs

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/schedule"
)

// MaxGroup is the most schedules that a group may have.
const MaxGroup = 10_000

// Deploy is a request to replace a group's whole set of schedules.
type Deploy struct {
	Group     string
	Schedules map[string]client.Spec
	Unread    map[string][]schedule.Diagnostic // the schedules that could not be decoded, and why
	IfMatch   string
	DryRun    bool
}

// errDryRun rolls back a transaction that has seen all that it needs to.
var errDryRun = errors.New("dry run")

// Deploy makes a group's schedules the given ones, all or nothing. A schedule
// that is in no group joins this one.
func (s *Service) Deploy(ctx context.Context, request Deploy) (client.Difference, error) {
	ahead, err := s.draftAhead(ctx, request)
	if err != nil {
		return client.Difference{}, err
	}
	return s.deploy(ctx, request, ahead)
}

// storable lists the ids that a schedule can have.
func (request Deploy) storable() []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(request.Schedules)), func(id string) bool { return CheckName("id", id) != nil })
}

// draftAhead checks a deploy's schedules before anything is locked, since that can
// take many seconds, for which ticks must not wait. It leaves out any that is being edited.
func (s *Service) draftAhead(ctx context.Context, request Deploy) (map[string]*draft, error) {
	ids := request.storable()
	rows, err := s.store.SchedulesByID(ctx, ids)
	if err != nil {
		return nil, err
	}
	current, err := s.store.CurrentDefinitions(ctx, slices.Collect(maps.Keys(rows)))
	if err != nil {
		return nil, err
	}
	now, err := s.store.Now(ctx)
	if err != nil {
		return nil, err
	}
	drafts := make(map[string]*draft, len(request.Schedules))
	for id, spec := range request.Schedules {
		switch row := rows[id]; {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case row == nil:
			drafts[id] = s.draft(id, spec, nil, nil, now)
		case current[id] != nil && current[id].Revision == row.Revision:
			old := &entry{Schedule: row}
			old.timing, old.policy, _ = s.read(row) // saving again must mend a damaged one
			drafts[id] = s.draft(id, spec, old, current[id], now)
		}
	}
	return drafts, nil
}

func (s *Service) deploy(ctx context.Context, request Deploy, ahead map[string]*draft) (client.Difference, error) {
	var difference client.Difference
	err := s.transactGroup(ctx, request.Group, request.storable(), func(ctx context.Context, l *ledger) error {
		before := l.group(request.Group)
		if err := checkVersion(before, request.IfMatch); err != nil {
			return err
		}
		drafts, err := l.draftGroup(ctx, request, ahead)
		if err != nil {
			return err
		}
		difference = l.compare(before, drafts, request.Schedules)
		if request.DryRun {
			return errDryRun
		}
		for _, id := range difference.Removed {
			l.remove(l.schedule(id), client.ReasonUndeployed)
		}
		for _, d := range drafts {
			e, _ := l.save(d)
			e.Group = request.Group
		}
		difference.Version = l.group(request.Group).Version
		return nil
	})
	if err != nil && !errors.Is(err, errDryRun) {
		return client.Difference{}, err
	}
	return difference, nil
}

// draftGroup checks again what has changed since it was drafted ahead, and refuses all the bad schedules together.
func (l *ledger) draftGroup(ctx context.Context, request Deploy, ahead map[string]*draft) ([]*draft, error) {
	ids := slices.Sorted(maps.Keys(request.Schedules))
	stale := map[string]bool{}
	for _, id := range ids {
		stale[id] = ahead[id] == nil || !ahead[id].holds(l.schedule(id), l.now)
	}
	current, err := l.tx.CurrentDefinitions(ctx, l.ids(func(e *entry) bool { return stale[e.ID] }))
	if err != nil {
		return nil, err
	}
	bad := map[string][]schedule.Diagnostic{}
	maps.Copy(bad, request.Unread)
	code := client.CodeInvalidSchedule
	drafts := make([]*draft, len(ids))
	for i, id := range ids {
		var d *draft
		if stale[id] {
			d = l.service.draft(id, request.Schedules[id], l.schedule(id), current[id], l.now)
		} else {
			d = new(*ahead[id]) // a copy, since the transaction may be run again
		}
		l.checkCursor(d, l.entries[id])
		if e := l.schedule(id); e != nil && e.Group != "" && e.Group != request.Group {
			d.refuse(codeOtherGroup, "id", "it belongs to the group %q: remove it there first, or choose another id", e.Group)
			code = client.CodeConflict
		}
		if drafts[i] = d; d.refused() {
			bad[id] = d.findings
		}
	}
	if len(bad) == 0 {
		return drafts, nil
	}
	first := slices.Min(slices.Collect(maps.Keys(bad)))
	refusal := Refuse(code, "nothing was changed, because %d of the schedules cannot be saved; in %.200q, %s", len(bad), first, summarize(bad[first]))
	refusal.Schedules = bad
	return nil, refusal
}

// compare says what saving the drafts would do to a group.
func (l *ledger) compare(group client.Group, drafts []*draft, wanted map[string]client.Spec) client.Difference {
	difference := client.Difference{
		Created: []string{}, Changed: []string{}, Unchanged: []string{}, Removed: []string{},
		Fields: map[string][]string{}, Warnings: map[string][]schedule.Diagnostic{}, Version: group.Version,
	}
	for _, d := range drafts {
		id := d.definition.ScheduleID
		switch e := l.schedule(id); {
		case e == nil:
			difference.Created = append(difference.Created, id)
		case e.Group != group.Name:
			difference.Changed, difference.Fields[id] = append(difference.Changed, id), append([]string{"group"}, d.changes...)
		case len(d.changes) > 0:
			difference.Changed, difference.Fields[id] = append(difference.Changed, id), d.changes
		default:
			difference.Unchanged = append(difference.Unchanged, id)
			continue
		}
		if len(d.findings) > 0 {
			difference.Warnings[id] = d.findings
		}
	}
	for _, id := range group.Schedules {
		if _, kept := wanted[id]; !kept {
			difference.Removed = append(difference.Removed, id)
		}
	}
	return difference
}
