package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Backup copies a SQLite database as it stands at one moment, while a server may
// be writing to it. The copy appears whole or not at all, for its owner only. If
// the file exists and replace is not set, the error is [os.ErrExist].
func Backup(ctx context.Context, database, file string, replace bool) error {
	source, err := os.Stat(database)
	if err != nil { // which is not quoted, in case it is a URL with a password
		return errors.New("there is no SQLite file at --database: give the path that the server has")
	}
	if err := checkDestination(source, file, replace); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), "."+filepath.Base(file)+".")
	if err != nil {
		return fmt.Errorf("%w: name a file in a folder that exists and can be written", err)
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	if err := errors.Join(vacuumInto(ctx, database, draft.Name()), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), file)
}

// checkDestination lets a copy replace nothing but an earlier copy.
func checkDestination(source os.FileInfo, file string, replace bool) error {
	existing, err := os.Stat(file)
	_, logErr := os.Stat(file + "-wal")
	switch {
	case err == nil && os.SameFile(source, existing):
		return fmt.Errorf("%s is the database itself: name another file", file)
	case logErr == nil:
		return fmt.Errorf("%[1]s-wal exists, so %[1]s is a database in use: name another file", file)
	case err != nil:
		return nil
	case existing.IsDir():
		return fmt.Errorf("%s is a folder: name a file in it", file)
	case !replace:
		return os.ErrExist
	case !existing.Mode().IsRegular() || !isSQLite(file):
		return fmt.Errorf("%s is not an earlier copy, and is left alone: name another file", file)
	}
	return nil
}

func isSQLite(path string) bool {
	const magic = "SQLite format 3\x00"
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, int64(len(magic))))
	return err == nil && string(start) == magic
}

func vacuumInto(ctx context.Context, database, file string) error {
	db, err := sql.Open("sqlite", sqliteURL(database, "mode=rw&_pragma=busy_timeout(5000)"))
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, "SELECT 1 FROM schedules LIMIT 1"); err != nil {
		return fmt.Errorf("%s cannot be read as cronbridge's database, so check --database: %w", database, err)
	}
	if _, err := db.ExecContext(ctx, "VACUUM INTO ?", sqliteURL(file, "")); err != nil {
		return fmt.Errorf("copy %s: %w", database, err)
	}
	return nil
}
