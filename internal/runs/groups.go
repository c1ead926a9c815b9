package runs

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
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
	ids := slices.Sorted(maps.Keys(request.Schedules))
	storable := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return CheckName("id", id) != nil })

	var difference client.Difference
	err := s.transactGroup(ctx, request.Group, storable, func(ctx context.Context, l *ledger) error {
		before := l.group(request.Group)
		if err := checkVersion(before, request.IfMatch); err != nil {
			return err
		}
		drafts, err := l.draftGroup(ctx, request, ids)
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

// draftGroup checks every schedule of a deploy, and refuses them together.
func (l *ledger) draftGroup(ctx context.Context, request Deploy, ids []string) ([]*draft, error) {
	current, err := l.definitions(ctx)
	if err != nil {
		return nil, err
	}
	bad := map[string][]schedule.Diagnostic{}
	maps.Copy(bad, request.Unread)
	code := client.CodeInvalidSchedule
	drafts := make([]*draft, len(ids))
	for i, id := range ids {
		d := l.draft(id, request.Schedules[id], current[id])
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

// Undeploy removes a group's schedules, if it has any.
func (s *Service) Undeploy(ctx context.Context, name, ifMatch string) error {
	return s.transactGroup(ctx, name, nil, func(_ context.Context, l *ledger) error {
		group := l.group(name)
		if err := checkVersion(group, ifMatch); err != nil && len(group.Schedules) > 0 {
			return err
		}
		for _, id := range group.Schedules {
			l.remove(l.schedule(id), client.ReasonUndeployed)
		}
		return nil
	})
}

// PauseGroup pauses each of a group's schedules.
func (s *Service) PauseGroup(ctx context.Context, name string) (client.Group, error) {
	return s.changeGroup(ctx, name, (*ledger).pause)
}

// ResumeGroup resumes each of a group's schedules.
func (s *Service) ResumeGroup(ctx context.Context, name string) (client.Group, error) {
	return s.changeGroup(ctx, name, (*ledger).resume)
}

func (s *Service) changeGroup(ctx context.Context, name string, apply func(*ledger, *entry)) (group client.Group, err error) {
	err = s.transactGroup(ctx, name, nil, func(_ context.Context, l *ledger) error {
		if group = l.group(name); len(group.Schedules) == 0 {
			return noGroup(name)
		}
		for _, id := range group.Schedules {
			apply(l, l.schedule(id))
		}
		return nil
	})
	return group, err
}

// Group returns a group. It exists for as long as it has a schedule.
func (s *Service) Group(ctx context.Context, name string) (client.Group, error) {
	members, err := s.store.Members(ctx, name)
	if err == nil && len(members) == 0 {
		err = noGroup(name)
	}
	return newGroup(name, members), err
}

// transactGroup locks a group, its schedules and some others. Holding the group
// keeps two deploys from each leaving a part of its own set.
func (s *Service) transactGroup(ctx context.Context, name string, others []string, work func(context.Context, *ledger) error) error {
	return s.transactOn(ctx, func(ctx context.Context, tx *store.Tx) ([]string, error) {
		if err := tx.Lock(ctx, "group "+name); err != nil {
			return nil, err
		}
		members, err := tx.Members(ctx, name)
		ids := slices.Clone(others)
		for _, member := range members {
			ids = append(ids, member.ID)
		}
		return ids, err
	}, work)
}

// group returns a locked group as it now stands.
func (l *ledger) group(name string) client.Group {
	var members []store.Member
	for _, id := range slices.Sorted(maps.Keys(l.entries)) {
		if e := l.entries[id]; e.Group == name {
			members = append(members, store.Member{ID: id, Revision: e.Revision})
		}
	}
	return newGroup(name, members)
}

func newGroup(name string, members []store.Member) client.Group {
	group := client.Group{Name: name, Schedules: make([]string, len(members))}
	version := sha256.New()
	for i, member := range members {
		group.Schedules[i] = member.ID
		fmt.Fprintln(version, member.ID, member.Revision)
	}
	group.Version = fmt.Sprintf("%.12x", version.Sum(nil))
	return group
}

func checkVersion(group client.Group, ifMatch string) error {
	if ifMatch == "" || matches(ifMatch, group.Version) && (ifMatch != "*" || len(group.Schedules) > 0) {
		return nil
	}
	return Refuse(client.CodePreconditionFailed, "the group is not as If-Match says: read it again, and repeat your change")
}

func noGroup(name string) *Refusal {
	return Refuse(client.CodeNotFound, "there is no group %q: check the name, or deploy it first", name)
}
