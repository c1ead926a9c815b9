package runs

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/schedule"
	"github.com/cronbridge/cronbridge/translate"
)

// replanEvery is how often a schedule that has timers is planned again.
const replanEvery = 24 * time.Hour

// Unplanned receives after this process has marked a schedule for [Service.Plan].
func (s *Service) Unplanned() <-chan struct{} {
	return s.unplanned
}

// Affected reports whether a change of the server's settings could concern a schedule.
func (s *Service) Affected(row *store.Schedule) bool {
	p, err := s.policies.get(row.Policy)
	if err != nil || row.State == client.StateCompleted {
		return false
	}
	return row.PlanAt != 0 || row.PlacementError != "" || row.Home != s.wantedBackend(p)
}

// Plan takes some schedules a step towards where they should run. It subscribes
// them to the timers that they need, and writes the rows of new ones. Once all of a
// schedule's timers are ready it moves the schedule, and releases its old timers.
// It calls no provider, and the rows may be stale.
func (s *Service) Plan(ctx context.Context, rows []store.Schedule) error {
	if len(rows) == 0 {
		return nil
	}
	now, err := s.store.Now(ctx)
	if err != nil {
		return err
	}
	ids := make([]string, len(rows))
	for i := range rows {
		ids[i] = rows[i].ID
		// Translating can take milliseconds, so it is done before anything is locked.
		if timing, p, err := s.read(&rows[i]); err == nil && rows[i].State == client.StateActive {
			s.planOn(s.wantedBackend(p), timing, now)
			s.planOn(rows[i].Home, timing, now)
		}
	}
	lock := func(ctx context.Context, tx *store.Tx) ([]string, error) { return ids, tx.LockTimers(ctx) }
	return s.transactOn(ctx, lock, func(ctx context.Context, l *ledger) error { return l.plan(ctx, ids) })
}

func (l *ledger) plan(ctx context.Context, ids []string) error {
	subscriptions, err := l.tx.Subscriptions(ctx, ids)
	if err != nil {
		return err
	}
	b := &book{held: map[string]waits{}, timers: map[string]*store.Timer{}}
	for _, sub := range subscriptions {
		if b.held[sub.ScheduleID] == nil {
			b.held[sub.ScheduleID] = waits{}
		}
		b.held[sub.ScheduleID][sub.Timer], b.timers[sub.Timer] = sub.Waiting == 1, nil
	}
	goals := make([]goal, len(l.ordered))
	for i, e := range l.ordered {
		goals[i] = l.goal(e)
		for _, t := range slices.Concat(goals[i].timers, goals[i].meanwhile) {
			b.timers[t.Name] = nil
		}
	}
	if b.timers, err = l.tx.Timers(ctx, slices.Collect(maps.Keys(b.timers))); err != nil {
		return err
	}
	for i, e := range l.ordered {
		l.pursue(e, goals[i], b)
	}
	return b.write(ctx, l)
}

// goal is where a schedule should run.
type goal struct {
	home      translate.Backend
	lane      store.Lane
	timers    []*store.Timer // that it needs there
	meanwhile []*store.Timer // that keep it running where it is, until those are ready
	objection string         // why it is not where it was asked to be
	stranded  bool           // its backend is out of reach, so it keeps the timers that it has
}

func (l *ledger) goal(e *entry) goal {
	s := l.service
	if e.State == store.StateDeleted || e.State == client.StateCompleted {
		return goal{home: e.Home, lane: e.Lane}
	}
	wanted := s.wantedBackend(e.policy)
	there, here := s.planOn(wanted, e.timing, l.now), s.planOn(e.Home, e.timing, l.now)
	if there.objection != "" {
		return goal{home: e.Home, lane: e.Lane, timers: here.timers, objection: there.objection, stranded: here.objection != ""}
	}
	return goal{home: wanted, lane: laneOn(wanted, e.policy), timers: there.timers, meanwhile: here.timers}
}

// pursue changes a schedule's subscriptions, and moves it if it can.
func (l *ledger) pursue(e *entry, g goal, b *book) {
	held := b.held[e.ID]
	next, arrived := b.choose(g, held)
	moves := arrived && (e.Home != g.home || e.Lane != g.lane)
	if moves || e.PlanAt == store.AtOnce || !maps.Equal(held, next) {
		// No timer that it gains will tick for the past, and none that it loses will be heard again.
		l.settleDue(e)
	}
	if e.State != client.StateActive {
		next, arrived = nil, true
	}
	if arrived {
		e.Home, e.Lane = g.home, g.lane
	}
	b.subscribe(e.ID, next, slices.Concat(g.timers, g.meanwhile))

	if g.objection != "" && g.objection != e.PlacementError {
		l.misplaced = append(l.misplaced, e)
	}
	if e.PlacementError, e.PlanAt = g.objection, 0; len(next) > 0 {
		e.PlanAt = l.now.Add(replanEvery)
	}
}

// waits is a schedule's subscriptions: for each timer's name, whether it is still awaited.
type waits map[string]bool

// book is the timers and subscriptions of the schedules in a ledger, and the changes to them.
type book struct {
	timers map[string]*store.Timer
	held   map[string]waits // by schedule

	changed []string // schedules
	rows    []*store.Subscription
	needed  []*store.Timer // that are to be created
	dropped []string       // timers that have lost a subscriber
}

func (b *book) ready(timer string) bool {
	return b.timers[timer] != nil && b.timers[timer].Ready()
}

// choose returns the subscriptions that a schedule should have, and whether all that its goal needs are ready.
func (b *book) choose(g goal, held waits) (next waits, arrived bool) {
	next = waits{}
	for _, t := range g.timers {
		next[t.Name] = !b.ready(t.Name)
	}
	arrived = !slices.Contains(slices.Collect(maps.Values(next)), true)
	if arrived && !g.stranded {
		return next, true
	}
	for _, t := range g.meanwhile {
		next[t.Name] = !b.ready(t.Name)
	}
	for timer := range held {
		if b.ready(timer) {
			next[timer] = false
		}
	}
	return next, arrived
}

// subscribe replaces a schedule's subscriptions. Any new timer is among planned.
func (b *book) subscribe(id string, next waits, planned []*store.Timer) {
	if maps.Equal(b.held[id], next) {
		return
	}
	b.changed = append(b.changed, id)
	for timer, waiting := range next {
		row := &store.Subscription{Timer: timer, ScheduleID: id}
		if b.rows = append(b.rows, row); waiting {
			row.Waiting = 1
		}
	}
	for timer := range b.held[id] {
		if _, kept := next[timer]; !kept {
			b.dropped = append(b.dropped, timer)
		}
	}
	for _, t := range planned {
		known := b.timers[t.Name]
		if next[t.Name] && (known == nil || known.State == store.TimerReleased) {
			row := *t
			if known != nil {
				row.Version = known.Version
			}
			row.Become(store.TimerPending, store.AtOnce)
			b.timers[t.Name], b.needed = &row, append(b.needed, &row)
		}
	}
}

func (b *book) write(ctx context.Context, l *ledger) error {
	if err := l.tx.Resubscribe(ctx, b.changed, b.rows); err != nil {
		return err
	}
	slices.Sort(b.dropped)
	unused, err := l.tx.Unsubscribed(ctx, slices.Compact(b.dropped))
	if err != nil {
		return err
	}
	timers := b.needed
	for _, name := range unused {
		b.timers[name].Become(store.TimerReleased, l.now)
		timers = append(timers, b.timers[name])
	}
	return l.tx.PutTimers(ctx, timers...)
}

// backendPlan is the timers with which a backend would run a timing, or why it cannot.
type backendPlan struct {
	timers    []*store.Timer // shared, and never edited
	objection string
}

// plans remembers translations, since many schedules share a few timings.
type plans struct {
	mu    sync.Mutex
	known map[planKey]backendPlan
}

type planKey struct {
	backend translate.Backend
	timing  string
	day     int64
}

func (s *Service) planOn(backend translate.Backend, timing *schedule.Schedule, now store.Instant) backendPlan {
	const capacity = 4096
	if !backend.Remote() {
		return backendPlan{}
	}
	// Not by the stored timing: a row that cannot be read has a stand-in, whose plan must not reach its neighbours.
	key := planKey{backend, encode(timing.Timing()), int64(now) / replanEvery.Milliseconds()}
	s.plans.mu.Lock()
	defer s.plans.mu.Unlock()
	plan, known := s.plans.known[key]
	if !known {
		if s.plans.known == nil || len(s.plans.known) == capacity {
			s.plans.known = map[planKey]backendPlan{}
		}
		plan = s.translate(backend, timing, now)
		s.plans.known[key] = plan
	}
	return plan
}

func (s *Service) translate(backend translate.Backend, timing *schedule.Schedule, now store.Instant) (plan backendPlan) {
	translated := translate.For(timing, backend, now.Time())
	if !translated.Supported {
		return backendPlan{objection: fmt.Sprintf(
			"%s cannot run this schedule unchanged, so it stays where it is. %s Change its timing, or set its backend.", backend, translated.Diagnostics[0].Message)}
	}
	info, configured := s.remote(backend)
	if !configured {
		return backendPlan{objection: notConfigured(backend)}
	}
	for _, t := range translated.Timers {
		plan.timers = append(plan.timers, store.NewTimer(providers.Name(s.cfg.Namespace, info, t), backend, t))
	}
	return plan
}
