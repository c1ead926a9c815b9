package runs

import (
	"context"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/cronbridge/cronbridge/internal/store"
)

const sweepInterval = 3 * time.Second

// sweep finds the runs whose job has died, with its server or of an error.
func (s *Service) sweep(ctx context.Context) (time.Duration, error) {
	return sweepInterval, s.rescue(ctx, rescueAge)
}

// rescue gives a new job to each run whose own is over, or has been running for
// longer than age. If the old one wakes up, it finds that the runs are not its own.
func (s *Service) rescue(ctx context.Context, age time.Duration) error {
	const jobsAtOnce = 10
	if err := s.rescueTicks(ctx, age); err != nil {
		return err
	}
	owed, err := s.store.OwedJobs(ctx)
	if err != nil {
		return err
	}
	lost, err := s.lostJobs(ctx, owed, age)
	if err != nil {
		return err
	}
	for jobs := range slices.Chunk(lost, jobsAtOnce) {
		refs, err := s.store.RunsOfJobs(ctx, jobs)
		if err != nil {
			return err
		}
		err = s.editRuns(ctx, refs, func(_ context.Context, l *ledger, e *entry, run *store.Run) error {
			if slices.Contains(jobs, run.JobID) {
				l.send(e, run)
			}
			return nil
		})
		if err != nil {
			return err
		}
		if len(refs) > 0 {
			s.cfg.Log.Warn("sending runs again, since their job was cut off", "runs", len(refs))
		}
	}
	return nil
}

// lostJobs returns those of some jobs that no worker has or will get.
func (s *Service) lostJobs(ctx context.Context, ids []int64, age time.Duration) ([]int64, error) {
	const idsAtOnce = 1000
	var lost []int64
	for chunk := range slices.Chunk(ids, idsAtOnce) {
		now, err := s.store.JobTime(ctx)
		if err != nil {
			return nil, err
		}
		// River sets no deadline, so a connection that was cut off silently would end all rescue.
		listing, cancel := context.WithTimeout(ctx, rescueAge)
		listed, err := s.jobs.JobList(listing, river.NewJobListParams().IDs(chunk...).First(idsAtOnce))
		cancel()
		if err != nil {
			return nil, err
		}
		alive := make(map[int64]bool, len(chunk))
		for _, job := range listed.Jobs {
			if job.State == rivertype.JobStateRunning {
				alive[job.ID] = age > 0 && now.Time().Sub(*job.AttemptedAt).Abs() < age
			} else {
				// A clock that has stepped back leaves a job waiting for a time that is far off.
				alive[job.ID] = job.FinalizedAt == nil && job.ScheduledAt.Sub(now.Time()) < sendWindow
			}
		}
		for _, id := range chunk {
			if !alive[id] {
				lost = append(lost, id)
			}
		}
	}
	return lost, nil
}
