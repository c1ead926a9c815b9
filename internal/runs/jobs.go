package runs

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/webhook"
)

// Jobs are kept short, because age is the only sign that one has lost its worker.
const (
	sendWindow = 5 * time.Second // a job starts no send after this, and puts the rest back
	jobTimeout = sendWindow + webhook.Timeout + 5*time.Second
	rescueAge  = jobTimeout + 5*time.Second

	// DrainTime is the longest that a service takes to stop.
	DrainTime = webhook.Timeout + 5*time.Second

	runsPerJob = 500
)

// deliveryJob stands for the runs that carry its id. They all go to one origin.
type deliveryJob struct {
	Origin string `json:"origin"`
}

func (deliveryJob) Kind() string { return "deliver" }

func (s *Service) newJobs() (*store.Jobs, error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(s.deliver))
	river.AddWorker(workers, river.WorkFunc(s.fanOut))
	return s.store.NewJobs(&river.Config{
		Workers: workers,
		Logger:  slog.New(warningsOnly{s.cfg.Log.Handler()}),

		// A job that waits for a slow origin holds a worker and nothing else. With
		// this many, it keeps no other origin's job from starting.
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: river.QueueNumWorkersMax}},

		FetchCooldown:     river.FetchCooldownMin,
		FetchPollInterval: time.Second,

		// The sweep, and not River, gives runs another job: it needs no leader.
		MaxAttempts:          1,
		JobTimeout:           jobTimeout,
		RescueStuckJobsAfter: rescueAge,

		// History is on the runs' rows.
		CompletedJobRetentionPeriod: time.Minute,
		DiscardedJobRetentionPeriod: time.Hour,
	})
}

func (s *Service) startJobs(ctx context.Context) error {
	if !s.store.Shared() { // so whatever is marked as running was cut off with the last process
		if err := s.rescue(ctx, 0); err != nil {
			s.cfg.Log.Error("cannot take up the jobs of the last start", "error", err)
		}
	}
	if err := s.jobs.Start(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("start jobs: %w", err)
	}
	return nil
}

func (s *Service) stopJobs(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), DrainTime)
	defer cancel()
	if err := s.jobs.Stop(ctx); err != nil {
		return fmt.Errorf("some replies were not recorded within %s, and those runs will be sent again: %w", DrainTime, err)
	}
	return nil
}

// announceSnoozed has a job that was put back taken up at once, and not at the next poll.
func (s *Service) announceSnoozed(ctx context.Context) {
	snoozed, unsubscribe := s.jobs.Subscribe(river.EventKindJobSnoozed)
	defer unsubscribe()
	for {
		select {
		case _, open := <-snoozed:
			if !open {
				return
			}
			s.store.AnnounceJobs()
		case <-ctx.Done():
			return
		}
	}
}

// dispatch gives the ready runs jobs, which commit with them.
func (l *ledger) dispatch(ctx context.Context) error {
	byOrigin := map[string][]*store.Run{}
	for _, run := range l.ready {
		byOrigin[run.Origin] = append(byOrigin[run.Origin], run)
	}
	l.ready = nil

	var jobs []river.InsertManyParams
	var batches [][]*store.Run
	for origin, runs := range byOrigin {
		for batch := range slices.Chunk(runs, runsPerJob) {
			jobs, batches = append(jobs, river.InsertManyParams{Args: deliveryJob{origin}}), append(batches, batch)
		}
	}
	if len(jobs) == 0 {
		return nil
	}
	ids, err := l.tx.Enqueue(ctx, l.service.jobs, jobs)
	for i, id := range ids {
		for _, run := range batches[i] {
			run.JobID = id
		}
	}
	return err
}

// warningsOnly keeps River's routine reports out of the log.
type warningsOnly struct {
	slog.Handler
}

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
