package store

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
)

// Jobs is a River client on the store's database.
type Jobs = river.Client[*sql.Tx]

// NewJobs returns a client that hears of the jobs that [Tx.Enqueue] commits.
func (s *Store) NewJobs(config *river.Config) (*Jobs, error) {
	return river.NewClient(belledDriver{s.plainDriver(), s.bell}, config)
}

func (s *Store) plainDriver() riverdriver.Driver[*sql.Tx] {
	if s.postgres {
		return riverdatabasesql.New(s.writer)
	}
	return riversqlite.New(s.writer)
}

// Enqueue inserts jobs that commit with the transaction, and returns their ids in order.
func (tx *Tx) Enqueue(ctx context.Context, client *Jobs, jobs []river.InsertManyParams) ([]int64, error) {
	ctx, cancel := tx.bound(ctx)
	defer cancel()
	inserted, err := client.InsertManyTx(ctx, tx.sql, jobs)
	if err != nil {
		return nil, failed(err)
	}
	tx.hasJobs = true
	ids := make([]int64, len(inserted))
	for i, result := range inserted {
		ids[i] = result.Job.ID
	}
	return ids, nil
}

// AnnounceJobs makes this process look for jobs now.
func (s *Store) AnnounceJobs() {
	select {
	case s.bell.rung <- struct{}{}:
	default:
	}
}

// belledDriver replaces River's notifications with a bell in the process. The
// server that commits a job starts it at once, with no wait for SQLite's poll and
// no lock on PostgreSQL's notification queue. Other replicas find it by polling,
// which matters only if that server dies.
type belledDriver struct {
	riverdriver.Driver[*sql.Tx]
	bell *bell
}

func (belledDriver) SupportsListener() bool     { return true }
func (belledDriver) SupportsListenNotify() bool { return false }

func (d belledDriver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener {
	return d.bell
}

type bell struct {
	rung chan struct{}
}

func newBell() *bell {
	return &bell{rung: make(chan struct{}, 1)}
}

func (b *bell) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case <-b.rung:
		return &riverdriver.Notification{Topic: "river_insert", Payload: fmt.Sprintf(`{"queue": %q}`, river.QueueDefault)}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (*bell) Connect(context.Context) error          { return nil }
func (*bell) Close(context.Context) error            { return nil }
func (*bell) Ping(context.Context) error             { return nil }
func (*bell) Listen(context.Context, string) error   { return nil }
func (*bell) Unlisten(context.Context, string) error { return nil }
func (*bell) Schema() string                         { return "" }
func (*bell) SetAfterConnectExec(string)             {}
