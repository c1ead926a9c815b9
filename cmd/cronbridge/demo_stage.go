package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"

	"github.com/alecthomas/kong"
	"golang.org/x/sync/errgroup"

	"github.com/cronbridge/cronbridge/client"
)

// demoStage is what the demo talks to: the code of serve and of listen, on free ports.
type demoStage struct {
	serverURL, receiverURL string
	hub, scheduler         *client.Client // with the API token, and with the invoke token
	firings                chan client.Firing
}

// setStage starts a server and a receiver in a group, where they run until ctx ends.
func setStage(ctx context.Context, group *errgroup.Group, term *terminal, folder string) (*demoStage, error) {
	// This parser reads no variables, so the user's own settings cannot reach the demo.
	var serve serveCommand
	if _, err := kong.Must(&serve).Parse([]string{"--database", filepath.Join(folder, "demo.db"), "--allow-targets", "127.0.0.1/32"}); err != nil {
		return nil, err
	}
	secrets := serverSecrets{}
	for _, variable := range secretVariables() {
		secrets[variable] = []string{newSecret(variable)}
	}
	apiToken, invokeToken := secrets[apiTokenVariable][0], secrets[invokeTokenVariable][0]

	stage := &demoStage{firings: make(chan client.Firing, 100)}
	receiver, err := newWebhookListener("127.0.0.1:0", secrets[webhookSecretVariable], newScreen(term.err), func(firing client.Firing) error {
		select {
		case stage.firings <- firing:
		case <-ctx.Done():
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	group.Go(func() error { return receiver.run(ctx) })

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the demo's server: %w", err)
	}
	group.Go(func() error {
		defer listener.Close()
		return serve.serve(ctx, listener, secrets, slog.New(slog.NewTextHandler(term.err, &slog.HandlerOptions{Level: slog.LevelError})))
	})

	stage.serverURL, stage.receiverURL = "http://"+listener.Addr().String(), receiver.url()
	if stage.hub, err = client.New(stage.serverURL, apiToken); err != nil {
		return nil, err
	}
	if stage.scheduler, err = client.New(stage.serverURL, invokeToken); err != nil {
		return nil, err
	}
	return stage, stage.hub.Ready(ctx)
}
