package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/cronbridge/cronbridge/internal/server"
)

func TestSecretsAreMadeOnceAndShownOnlyOnRequest(t *testing.T) {
	folder := t.TempDir()
	for _, variable := range append(secretVariables(), databasePasswordVariable) {
		t.Setenv(variable, "")
		t.Setenv(variable+"_FILE", filepath.Join(folder, variable))
	}
	_, made := operate(t.Context(), "secrets")
	_, shown := operate(t.Context(), "secrets", "--show")
	_, kept := operate(t.Context(), "secrets")
	_, shownAgain := operate(t.Context(), "secrets", "--show")
	if strings.Count(made, "made ") != 4 || strings.Count(kept, "kept ") != 4 || shown != shownAgain {
		t.Errorf("it said:\n%s%s%s%s", made, shown, kept, shownAgain)
	}

	secrets, err := secretsFromEnvironment()
	if err != nil || secrets.configure(new(server.Config)) != nil {
		t.Fatalf("a server cannot use them: %v", err)
	}
	for variable, list := range secrets {
		if !strings.Contains(shown, variable+"="+list[0]+"\n") || strings.Contains(made, list[0]) {
			t.Errorf("%s is missing from %q, or is in %q", variable, shown, made)
		}
	}
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		if info, err := file.Info(); err != nil || info.Mode().Perm() != 0o600 || len(files) != 4 {
			t.Errorf("one of %d files is %v", len(files), info)
		}
	}
}

func TestTheDatabasePasswordArrivesAsItWasSaved(t *testing.T) {
	const password = "p@ss, w/ord:#?%é"
	path := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(path, []byte("\uFEFF"+password+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(databasePasswordVariable+"_FILE", path)
	flags := databaseFlags{Database: "postgres://app:stale@db:5432/cron?sslmode=disable"}
	if err := flags.AfterApply(); err != nil {
		t.Fatal(err)
	}
	if config, err := pgx.ParseConfig(flags.Database); err != nil || config.Password != password || config.User != "app" || config.Database != "cron" {
		t.Errorf("the URL is %s: %v", flags.Database, err)
	}

	t.Setenv(databasePasswordVariable, "another")
	if err := flags.AfterApply(); err == nil || !strings.Contains(err.Error(), "unset one") {
		t.Errorf("with both forms set, the error is %v", err)
	}
}
