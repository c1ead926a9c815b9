package runs

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
)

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
