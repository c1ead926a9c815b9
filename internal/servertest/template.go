package servertest

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/internal/store"
)

// emptySQLite is a migrated file with no rows, made once for the test binary.
var emptySQLite = sync.OnceValues(func() (file []byte, err error) {
	dir, err := os.MkdirTemp("", "cronbridge-template")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	path := filepath.Join(dir, "empty.db")
	db, err := store.Open(context.Background(), store.Options{Database: path, Now: time.Now})
	if err != nil {
		return nil, err
	}
	if err := db.Close(); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
})

// Premigrate spares a new SQLite file its migrations, which take seconds under
// the race detector. It leaves any other database alone.
func Premigrate(t testing.TB, database string) {
	t.Helper()
	if _, err := os.Stat(database); store.IsPostgres(database) || !errors.Is(err, fs.ErrNotExist) {
		return
	}
	if err := os.WriteFile(database, Must(emptySQLite())(t), 0o600); err != nil {
		t.Fatal(err)
	}
}
