package runs

import (
	"context"
	"strings"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
)

// FindRun returns one run.
func (s *Service) FindRun(ctx context.Context, id string) (client.Run, error) {
	run, err := s.findRun(ctx, id)
	if err != nil {
		return client.Run{}, err
	}
	return viewRun(run), nil
}

func (s *Service) findRun(ctx context.Context, id string) (*store.Run, error) {
	run, err := s.store.Run(ctx, strings.ToLower(id)) // some languages print a UUID in capitals
	if err == nil && run == nil {
		return nil, noRun(id)
	}
	return run, err
}

// Runs returns the page of runs that follows a cursor, newest first. A deleted schedule's runs are still listed.
func (s *Service) Runs(ctx context.Context, filter store.RunFilter, cursor string) (page client.RunPage, err error) {
	filter.Before, err = readCursor[store.RunPosition](cursor)
	if err != nil || cursor != "" && (CheckName("cursor", filter.Before.ScheduleID) != nil || CheckName("cursor", filter.Before.ID) != nil) {
		return page, badCursor()
	}
	if filter.ScheduleID != "" {
		if row, err := s.store.Schedule(ctx, filter.ScheduleID); err != nil {
			return page, err
		} else if row == nil {
			return page, noSchedule(filter.ScheduleID)
		}
	}
	limit := filter.Limit
	filter.Limit++
	rows, err := s.store.Runs(ctx, filter)
	if err != nil {
		return page, err
	}
	if len(rows) > limit {
		last := rows[limit-1]
		rows, page.NextCursor = rows[:limit], writeCursor(store.RunPosition{At: last.At, ScheduleID: last.ScheduleID, ID: last.ID})
	}
	page.Runs = make([]client.Run, len(rows))
	for i := range rows {
		page.Runs[i] = viewRun(&rows[i])
	}
	return page, nil
}

// viewRun returns a run as the API shows it, leaving out any part that is damaged.
func viewRun(run *store.Run) client.Run {
	extra, _ := decode[detail](run.Detail)
	history, _ := decode[[]client.Attempt](run.History)
	view := client.Run{
		ID: run.ID, ScheduleID: run.ScheduleID, Group: run.Group, Revision: run.Revision, ScheduledTime: run.At.Time(),
		Source: run.Source, StartedBy: extra.StartedBy, DryRun: extra.DryRun,
		State: run.State, Reason: run.Reason, Message: run.Message, Missed: extra.Missed,
		WaitingFor: string(run.Wait), WaitsUntil: run.WakeAt.Time(),
		Attempts: run.Attempts, Postponed: run.Postponed, History: history,
		FiredAt: run.FiredAt.Time(), FinishedAt: run.FinishedAt.Time(),
	}
	if o := extra.Original; o != nil {
		view.RetryOf, view.Revision, view.ScheduledTime = o.ID, o.Revision, o.At.Time()
	}
	if run.FiredAt != 0 {
		view.LateByMS = view.FiredAt.Sub(view.ScheduledTime).Milliseconds()
	}
	return view
}
