// Package server puts the service together: the store, the gate and its workers,
// the built-in clock and the API. The serve and demo commands run it, as do tests
// that control its clock.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"golang.org/x/sync/errgroup"

	"github.com/cronbridge/cronbridge/internal/api"
	"github.com/cronbridge/cronbridge/internal/reconcile"
	"github.com/cronbridge/cronbridge/internal/runs"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/providers/builtin"
	"github.com/cronbridge/cronbridge/webhook"
)

// Config is all that a server needs.
type Config struct {
	runs.Settings
	Store     *store.Store // which the caller closes
	Providers []providers.Provider
	Guard     *webhook.Guard

	Clock         bool // whether this process runs the built-in clock
	InvokeRate    float64
	EditorOrigins []string

	APITokens, InvokeTokens []string
	WebhookSecrets          *webhook.Secrets

	Now func() time.Time
	Log *slog.Logger
}

// requestDrain is how long requests in progress get to finish when the server stops.
const requestDrain = 5 * time.Second

// Run serves until ctx ends, and then drains deliveries and requests, in that order.
func Run(ctx context.Context, cfg Config, listener net.Listener) error {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	outbound := cfg.Guard.Client(cfg.MaxInFlight)
	defer outbound.CloseIdleConnections()
	var remotes []providers.Info
	for _, provider := range cfg.Providers {
		remotes = append(remotes, provider.Info())
	}
	service, err := runs.New(runs.Config{
		Settings: cfg.Settings, Store: cfg.Store, Remotes: remotes,
		Guard: cfg.Guard, Sender: webhook.NewSender(outbound, cfg.WebhookSecrets, cfg.Store.Time),
		Now: cfg.Store.Time, Log: cfg.Log, Metrics: registry,
	})
	if err != nil {
		return err
	}
	reconciler := reconcile.New(reconcile.Config{
		Store: cfg.Store, Providers: cfg.Providers, Namespace: cfg.Namespace,
		Runs: service, DefaultBackend: cfg.DefaultBackend, Log: cfg.Log, Metrics: registry,
	})
	handler := api.New(api.Config{
		Runs: service, Reconciler: reconciler, Store: cfg.Store,
		APITokens: cfg.APITokens, InvokeTokens: cfg.InvokeTokens, InvokeRate: cfg.InvokeRate, EditorOrigins: cfg.EditorOrigins,
		DefaultTimezone: cfg.DefaultTimezone, DefaultBackend: cfg.DefaultBackend,
		Metrics: registry, Now: cfg.Now, Log: cfg.Log,
	})

	// The API stays up while deliveries drain, since a hub may report on a run before it replies.
	parts, ctx := errgroup.WithContext(ctx)
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	parts.Go(func() error { return serveHTTP(serving, listener, handler, cfg.Log) })
	parts.Go(func() error {
		defer stopServing()
		return service.Run(ctx)
	})
	parts.Go(func() error {
		reconciler.Run(ctx)
		return nil
	})
	if cfg.Clock {
		parts.Go(func() error {
			builtin.Run(ctx, localGate{service}, cfg.Log)
			return nil
		})
	}
	return parts.Wait()
}

func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestDrain)
	defer cancel()
	if err := server.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
