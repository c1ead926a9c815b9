package runs

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/schedule"
	"github.com/cronbridge/cronbridge/webhook"
)

// nextShown is how many coming occurrences a schedule lists.
const nextShown = 5

// Schedule returns one schedule.
func (s *Service) Schedule(ctx context.Context, id string) (client.Schedule, error) {
	row, err := s.store.Schedule(ctx, id)
	if err != nil {
		return client.Schedule{}, err
	}
	if row == nil || row.State == store.StateDeleted {
		return client.Schedule{}, noSchedule(id)
	}
	definition, err := s.store.Definition(ctx, id, row.Revision)
	if err != nil {
		return client.Schedule{}, err
	}
	views, err := s.describe(ctx, []store.Schedule{*row}, map[string]*store.Definition{id: definition})
	if err != nil {
		return client.Schedule{}, err
	}
	return views[0], nil
}

// Schedules returns the page of schedules that follows a cursor, each with up to recent of its newest runs.
func (s *Service) Schedules(ctx context.Context, filter store.ScheduleFilter, cursor string, recent int) (page client.SchedulePage, err error) {
	if filter.After, err = readCursor[string](cursor); err != nil || cursor != "" && CheckName("cursor", filter.After) != nil {
		return page, badCursor()
	}
	limit := filter.Limit
	filter.Limit++
	rows, err := s.store.Schedules(ctx, filter)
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
	definitions, err := s.store.CurrentDefinitions(ctx, ids)
	if err != nil {
		return page, err
	}
	if page.Schedules, err = s.describe(ctx, rows, definitions); err != nil || recent == 0 {
		return page, err
	}
	runs, err := s.store.RecentRuns(ctx, ids, recent)
	bySchedule := map[string][]client.Run{}
	for i := range runs {
		runs[i].History = ""
		bySchedule[runs[i].ScheduleID] = append(bySchedule[runs[i].ScheduleID], viewRun(&runs[i]))
	}
	for i, id := range ids {
		page.Schedules[i].RecentRuns = bySchedule[id]
	}
	return page, err
}

func (s *Service) prepareSearch(ctx context.Context) (time.Duration, error) {
	return 10 * time.Second, s.store.PrepareSearch(ctx)
}

// describe returns schedules as the API shows them.
func (s *Service) describe(ctx context.Context, rows []store.Schedule, definitions map[string]*store.Definition) ([]client.Schedule, error) {
	now := store.At(s.store.Time())
	views := make([]client.Schedule, len(rows))
	for i := range rows {
		views[i] = s.viewSchedule(&rows[i], definitions[rows[i].ID], now)
	}
	if err := s.describeRegistrations(ctx, rows, views); err != nil {
		return nil, err
	}
	if err := s.showAssignments(ctx, rows, views); err != nil {
		return nil, err
	}
	return views, nil
}

// viewSchedule shows as much as it can of a row that is damaged, so that it can be mended.
func (s *Service) viewSchedule(row *store.Schedule, definition *store.Definition, now store.Instant) client.Schedule {
	view := client.Schedule{
		ID: row.ID, Revision: definition.Revision, Group: row.Group, State: row.State, DisabledReason: row.DisabledReason,
		ConsecutiveFailures: row.Failures, CreatedAt: row.CreatedAt.Time(), UpdatedAt: row.UpdatedAt.Time(),
		Registration: client.Registration{State: client.RegistrationRegistered, Backend: row.Home, Timers: []client.RegisteredTimer{}},
		Next:         make([]time.Time, 0, nextShown),
	}
	target, _ := decode[webhook.Target](definition.Target)
	view.Target, view.Payload = hideHeaders(target), json.RawMessage(definition.Payload)
	if p, err := s.policies.get(definition.Policy); err == nil {
		view.Policy = p.Policy
	}
	timing, err := s.timings.get(definition.Timing)
	if err != nil {
		view.Timing, _ = decode[schedule.Timing](definition.Timing)
		return view
	}
	view.Timing, view.Description = timing.Timing(), timing.Describe()
	if row.State == client.StateActive {
		for at, ok := timing.Next(max(now, row.Cursor).Time()); ok && len(view.Next) < nextShown; at, ok = timing.Next(at) {
			view.Next = append(view.Next, at)
		}
	}
	return view
}

// writeCursor makes a position in a listing opaque, and safe to put in a URL as it is.
func writeCursor[T string | store.RunPosition](position T) string {
	return base64.RawURLEncoding.EncodeToString([]byte(encode(position)))
}

func readCursor[T string | store.RunPosition](cursor string) (position T, err error) {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil {
		return position, err
	}
	return decode[T](string(text))
}

func badCursor() *Refusal {
	return RefuseField(CodeInvalidValue, "cursor", "it is not from this listing: pass next_cursor as it came, or leave it out for the first page")
}
