package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/reconcile"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/translate"
)

type reconcileCommand struct {
	DryRun bool `env:"-" help:"Print the plan, and change nothing."`
	Prune  bool `env:"-" help:"Also delete the timers of this namespace that the database does not know."`
	outputFlags
	serverFlags
	databaseFlags
	Backend string `default:"builtin" enum:"builtin,aws,gcp,kubernetes" help:"As for serve. Every configured backend is checked."`
	backendFlags
}

func (*reconcileCommand) Help() string {
	return `The server does this itself every ten minutes, but never prunes. The command asks the server at --url. Given the server's own --database, --namespace and backend flags, it works with no server running.

Examples:

  cronbridge reconcile --dry-run --prune
  cronbridge reconcile --prune`
}

// errNotDirect means that the pass is to be left to the server.
var errNotDirect = errors.New("the database cannot be used directly")

func (c *reconcileCommand) Run(ctx context.Context, term *terminal) error {
	options := client.ReconcileOptions{DryRun: c.DryRun, Prune: c.Prune}
	work := startProgress(term, "Reading timers", noCount)
	report, err := c.directly(ctx, options)
	if errors.Is(err, errNotDirect) {
		report, err = c.throughServer(ctx, options)
	}
	if work.stop(); err != nil {
		return err
	}
	if c.JSON {
		err = printJSON(term.out, report)
	} else {
		c.show(newScreen(term.out), report)
	}
	if err == nil && hasFailures(report) {
		return errReported
	}
	return err
}

func (c *reconcileCommand) throughServer(ctx context.Context, options client.ReconcileOptions) (report client.Reconciliation, err error) {
	api, err := c.connect(client.WithHTTPClient(&http.Client{})) // the providers' quotas decide how long it takes
	if err == nil {
		report, err = api.Reconcile(ctx, options)
	}
	if _, answered := errors.AsType[*client.Problem](err); err != nil && !answered {
		err = fmt.Errorf("%w; or, with the server stopped, give its --database, --namespace and backend flags", err)
	}
	return report, err
}

// directly makes the pass in this process, if it has backends and a database that exists and is free.
func (c *reconcileCommand) directly(ctx context.Context, options client.ReconcileOptions) (report client.Reconciliation, err error) {
	log := slog.New(slog.DiscardHandler) // the report says it all
	if _, err := os.Stat(c.Database); err != nil && !store.IsPostgres(c.Database) {
		return report, errNotDirect
	}
	remotes, err := c.open(ctx, translate.Backend(c.Backend), time.Now, log)
	defer closeProviders(remotes)
	if err != nil {
		return report, err
	}
	if len(remotes) == 0 {
		return report, errNotDirect
	}
	db, err := store.Open(ctx, store.Options{Database: c.Database, Now: time.Now})
	if errors.Is(err, store.ErrInUse) {
		return report, errNotDirect
	}
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	reconciler := reconcile.New(reconcile.Config{Store: db, Providers: remotes, Namespace: c.Namespace, Log: log})
	if same, err := reconciler.SameAsServer(ctx); err != nil {
		return report, err
	} else if !same {
		return report, errors.New("no server has run on this database with this --namespace and these backend flags, so timers in use could be taken for orphans: " +
			"give the flags that the server has, or start it with these and run cronbridge reconcile again")
	}
	return reconciler.Pass(ctx, options)
}

func closeProviders(all []providers.Provider) {
	for _, provider := range all {
		if closer, ok := provider.(io.Closer); ok {
			_ = closer.Close() // the process is about to end
		}
	}
}

func (c *reconcileCommand) show(out screen, report client.Reconciliation) {
	if len(report.Backends) == 0 {
		out.line(plain.of("No remote backend is configured, so there are no timers."))
	}
	var orphans, changes int
	for _, backend := range report.Backends {
		summary := plain.f(": %s", counted(backend.Timers, "timer"))
		if backend.Error == "" && len(backend.Changes) == 0 {
			summary.text += ", nothing to change"
		}
		out.line(bold.of(string(backend.Backend)), summary)
		if backend.Error != "" {
			out.line(spaces(2), red.of(backend.Error))
		}
		rows := make([][]phrase, len(backend.Changes))
		for i, change := range backend.Changes {
			action, outcome := green.of(string(change.Action)), plain.of(change.Reason)
			if changes++; change.Action == client.TimerOrphaned {
				action.style, orphans = yellow, orphans+1
			}
			if change.Error != "" {
				action.style, outcome = red, red.f("failed: %s", change.Error)
			}
			rows[i] = []phrase{action, plain.of(change.Timer), plain.of(change.Expression), dim.of(change.Timezone), outcome}
		}
		out.table(2, rows)
	}
	if orphans > 0 {
		out.line(plain.f("Left alone: %s. If no other server uses this namespace, delete them with --prune.", counted(orphans, "orphan")))
	}
	if c.DryRun && changes > orphans {
		out.line(plain.of("This was a dry run, and changed nothing."))
	}
}

func hasFailures(report client.Reconciliation) bool {
	for _, backend := range report.Backends {
		for _, change := range backend.Changes {
			if change.Error != "" {
				return true
			}
		}
		if backend.Error != "" {
			return true
		}
	}
	return false
}
