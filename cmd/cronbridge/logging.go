package main

import (
	"io"
	"log/slog"
)

// logFlags is embedded in each command that runs as a service.
type logFlags struct {
	LogLevel  slog.Level `default:"info" placeholder:"LEVEL" help:"debug, which logs each request, info (the default), warn or error."`
	LogFormat string     `default:"json" enum:"json,text" help:"json or text."`
}

func (f *logFlags) logger(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: f.LogLevel}
	if f.LogFormat == "text" {
		return slog.New(slog.NewTextHandler(w, options))
	}
	return slog.New(slog.NewJSONHandler(w, options))
}
