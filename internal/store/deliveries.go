package store

import (
	"context"

	"github.com/cronbridge/cronbridge/client"
)

// Delivery is all that a run's webhook is made from.
type Delivery struct {
	RunRef
	Revision      int64
	At            Instant
	Source        client.Source
	Detail        string
	LastSucceeded Instant
	FiredAt       Instant

	Timing, Policy, Target, Payload string
}

func (d *Delivery) fields() fields {
	return fields{
		text("r.id", &d.ID),
		text("r.schedule_id", &d.ScheduleID),
		number("r.revision", &d.Revision),
		instant("r.listed_at", &d.At),
		text("r.source", (*string)(&d.Source)),
		text("r.detail", &d.Detail),
		instant("r.last_succeeded_at", &d.LastSucceeded),
		instant("r.fired_at", &d.FiredAt),
		text("d.timing", &d.Timing),
		text("d.policy", &d.Policy),
		text("d.target", &d.Target),
		text("d.payload", &d.Payload),
	}
}

// Deliveries returns what a job has still to deliver.
func (r Reader) Deliveries(ctx context.Context, jobID int64) ([]Delivery, error) {
	return selectRows[Delivery](ctx, r, `FROM runs AS r CROSS JOIN definitions AS d
		WHERE r.job_id > 0 AND r.job_id = ? AND d.schedule_id = r.schedule_id AND d.revision = r.revision`, jobID)
}

// Backlog counts the runs that could be sent now or are being sent, up to limit.
func (r Reader) Backlog(ctx context.Context, limit int64) (int64, error) {
	return one[int64](ctx, r, "SELECT count(*) FROM (SELECT 1 FROM runs WHERE job_id > 0 LIMIT ?) AS dispatched", limit)
}

// OwedJobs lists the jobs that have runs still to deliver.
func (r Reader) OwedJobs(ctx context.Context) ([]int64, error) {
	return column[int64](ctx, r, "SELECT DISTINCT job_id FROM runs WHERE job_id > 0")
}

// RunsOfJobs lists the runs that some jobs have still to deliver.
func (r Reader) RunsOfJobs(ctx context.Context, jobIDs []int64) ([]RunRef, error) {
	return selectRows[RunRef](ctx, r, "FROM runs WHERE job_id > 0 AND job_id IN ?", jobIDs)
}
