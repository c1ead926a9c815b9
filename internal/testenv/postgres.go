package testenv

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// Postgres is a PostgreSQL server on loopback, with its files in a temporary
// folder. Its address and its data survive Stop and Start.
type Postgres struct {
	URL  string // of a database that starts empty
	Addr string // host:port

	dir      string
	pgCtl    string
	options  string
	process  *syscall.SysProcAttr
	janitor  *exec.Cmd
	lifeline io.Closer // the janitor's input
}

// janitorScript removes a server once its input closes. That also happens when
// the test binary panics, times out or is killed, when no cleanup would run.
const janitorScript = `read -r _; "$1" stop -D data -m immediate; cd / && rm -rf "$2"`

// unsynced keeps a server from waiting for the disk.
const unsynced = "-c fsync=off -c synchronous_commit=off -c full_page_writes=off"

// StartPostgres starts a server of the test's own, and removes it when the test
// ends. Only a benchmark's syncs its commits.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	options := unsynced
	if _, measured := t.(*testing.B); measured {
		options = ""
	}
	p := newPostgres(t, options)
	t.Cleanup(func() {
		if err := p.remove(); err != nil {
			t.Error(err)
		}
	})
	p.Start(t)
	return p
}

// Start starts a stopped server, and returns once it accepts connections.
func (p *Postgres) Start(t testing.TB) {
	t.Helper()
	p.run(t, p.pgCtl, "start", "-t", "180", "-D", "data", "-l", "server.log", "-o", p.options)
}

// Stop breaks the server's connections and shuts it down.
func (p *Postgres) Stop(t testing.TB) {
	t.Helper()
	p.run(t, p.pgCtl, "stop", "-t", "180", "-D", "data", "-m", "fast")
}

// Restart stops the server and starts it again.
func (p *Postgres) Restart(t testing.TB) {
	t.Helper()
	p.Stop(t)
	p.Start(t)
}

// newPostgres makes a server's files, and leaves it stopped.
func newPostgres(t testing.TB, options string) *Postgres {
	t.Helper()
	initdb, pgCtl, port := Tool(t, "initdb"), Tool(t, "pg_ctl"), FreePort(t)
	// Not t.TempDir: another user must reach it, and it may outlive the test.
	dir, err := os.MkdirTemp("", "cronbridge-postgres-")
	if err != nil {
		t.Fatal(err)
	}
	p := &Postgres{
		Addr:    fmt.Sprintf("127.0.0.1:%d", port),
		dir:     dir,
		pgCtl:   pgCtl,
		options: fmt.Sprintf("-h 127.0.0.1 -p %d -k '' -c max_connections=500 %s", port, options),
		process: unprivileged(t, dir),
	}
	p.URL = p.databaseURL("postgres")

	p.janitor = p.command("sh", "-c", janitorScript, "janitor", pgCtl, dir)
	if p.lifeline, err = p.janitor.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	if err := p.janitor.Start(); err != nil {
		t.Fatal(err)
	}
	// A linguistic collation would be closer to production, but C is the only one on every machine.
	p.run(t, initdb, "-D", "data", "-U", "postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	return p
}

func (p *Postgres) databaseURL(name string) string {
	return "postgres://postgres@" + p.Addr + "/" + name + "?sslmode=disable"
}

func (p *Postgres) remove() error {
	_ = p.lifeline.Close()
	if err := p.janitor.Wait(); err != nil {
		return fmt.Errorf("remove the PostgreSQL server in %s: %w", p.dir, err)
	}
	return nil
}

func (p *Postgres) run(t testing.TB, program string, args ...string) {
	t.Helper()
	if output, err := p.command(program, args...).CombinedOutput(); err != nil {
		log, _ := os.ReadFile(filepath.Join(p.dir, "server.log"))
		t.Fatalf("%s %q: %v\n%s%s", program, args, err, output, log)
	}
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = p.dir
	cmd.SysProcAttr = p.process
	return cmd
}
