// Command cronbridge runs the scheduling service, and is its command line.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"
)

// commands lists the subcommands. Each has a file of its own.
type commands struct {
	Demo   demoCommand   `cmd:"" help:"See it work, with no set-up."`
	Serve  serveCommand  `cmd:"" help:"Run the server."`
	Invoke invokeCommand `cmd:"" help:"Deliver a Kubernetes timer's tick. Each CronJob runs this."`

	Validate validateCommand `cmd:"" help:"Check a schedule, and show it on each backend."`
	Listen   listenCommand   `cmd:"" help:"Receive webhooks, verify them and print them."`
	Version  versionCommand  `cmd:"" help:"Print the version."`

	Apply   applyCommand   `cmd:"" group:"Schedules:" help:"Make the server's schedules match a file."`
	Export  exportCommand  `cmd:"" group:"Schedules:" help:"Write schedules as a file that apply reads."`
	List    listCommand    `cmd:"" group:"Schedules:" help:"List schedules."`
	Get     getCommand     `cmd:"" group:"Schedules:" help:"Show a schedule."`
	Pause   pauseCommand   `cmd:"" group:"Schedules:" help:"Pause schedules, or a group."`
	Resume  resumeCommand  `cmd:"" group:"Schedules:" help:"Resume schedules, or a group."`
	Delete  deleteCommand  `cmd:"" group:"Schedules:" help:"Delete schedules, or a group."`
	Sync    syncCommand    `cmd:"" group:"Schedules:" help:"Take schedules from a workflow hub."`
	Runs    runsCommand    `cmd:"" group:"Runs:" help:"List runs, newest first, or follow them."`
	Run     runCommand     `cmd:"" group:"Runs:" help:"Run a schedule now."`
	Explain explainCommand `cmd:"" group:"Runs:" help:"Say why a schedule did or did not run at some time."`

	Doctor    doctorCommand    `cmd:"" group:"Operations:" help:"Prove a remote backend's set-up with a real tick."`
	Reconcile reconcileCommand `cmd:"" group:"Operations:" help:"Compare the providers' timers with the database, and mend them."`
	Scheduler schedulerCommand `cmd:"" group:"Operations:" help:"Run the built-in clock as a process of its own."`
	Backup    backupCommand    `cmd:"" group:"Operations:" help:"Copy a SQLite database, even while it is in use."`
	Secrets   secretsCommand   `cmd:"" group:"Operations:" help:"Make the secret files that do not exist yet."`
	Health    healthCommand    `cmd:"" group:"Operations:" help:"Exit 0 if a health check passes."`

	Device   deviceCommand   `cmd:"" group:"Devices:" help:"Run the agent, on a device."`
	Devices  devicesCommand  `cmd:"" group:"Devices:" help:"List, register and revoke devices."`
	Assign   assignCommand   `cmd:"" group:"Devices:" help:"Hand schedules to a device."`
	Update   updateCommand   `cmd:"" group:"Devices:" help:"Send assigned schedules to their devices as they now are."`
	Unassign unassignCommand `cmd:"" group:"Devices:" help:"Take schedules back from their devices."`
}

// terminal is where a command reads and writes.
type terminal struct {
	out, err io.Writer
	in       io.Reader
}

// errReported ends a command that has already said what is wrong.
var errReported = errors.New("already reported")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], &terminal{out: os.Stdout, err: os.Stderr, in: os.Stdin}))
}

// run carries out a command line, and returns the exit code.
func run(ctx context.Context, args []string, term *terminal) int {
	parser := kong.Must(&commands{},
		kong.Name("cronbridge"),
		kong.Description("Write a schedule once, and run it on any scheduler."),
		kong.DefaultEnvars("CRONBRIDGE"),
		kong.Writers(term.out, term.err),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(term),
	)
	command, err := parser.Parse(respell(args))
	if err != nil {
		newScreen(term.err).failure(fmt.Errorf("%w (see --help)", err))
		return 2
	}
	if err := command.Run(); err != nil {
		if !errors.Is(err, errReported) {
			newScreen(term.err).failure(err)
		}
		return 1
	}
	return 0
}

// respell turns the other usual ways to ask for help or the version into ours.
func respell(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return slices.Concat(args[1:], []string{"--help"})
	case args[0] == "--version":
		return []string{"version"}
	}
	return args
}
