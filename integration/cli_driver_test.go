package integration

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/internal/testenv"
)

// commandLine runs the binary as a user of one server would, in an empty folder.
type commandLine struct {
	t       *testing.T
	program string
	folder  string
	env     []string
	server  *server
}

// startCLI starts a server, and returns a command line that is set up to call it.
func startCLI(t *testing.T) *commandLine {
	t.Helper()
	s := serve(t, filepath.Join(t.TempDir(), "cronbridge.db"))
	return &commandLine{t: t, program: binary, folder: t.TempDir(), env: append(secrets(), "CRONBRIDGE_URL="+s.URL), server: s}
}

// with returns a command line that has more variables.
func (c *commandLine) with(env ...string) *commandLine {
	changed := *c
	changed.env = slices.Concat(c.env, env)
	return &changed
}

func (c *commandLine) file(name, content string) string {
	c.t.Helper()
	path := filepath.Join(c.folder, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		c.t.Fatal(err)
	}
	return path
}

func (c *commandLine) command(args []string) *exec.Cmd {
	cmd := exec.CommandContext(c.t.Context(), c.program, args...)
	cmd.Dir, cmd.Env = c.folder, environment(c.env...)
	return cmd
}

func (c *commandLine) run(args ...string) commandOutput {
	c.t.Helper()
	return c.pipe("", args...)
}

func (c *commandLine) apply(file string) commandOutput {
	c.t.Helper()
	return c.pipe(file, "apply", "-f", "-")
}

func (c *commandLine) applyFile(content string) commandOutput {
	c.t.Helper()
	return c.run("apply", "-f", c.file("schedules.yaml", content))
}

func (c *commandLine) pipe(stdin string, args ...string) commandOutput {
	c.t.Helper()
	var stdout, stderr strings.Builder
	cmd := c.command(args)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		c.t.Fatal(err)
	}
	return commandOutput{c.t, args, cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// commandOutput is how a command ended.
type commandOutput struct {
	t              *testing.T
	args           []string
	code           int
	stdout, stderr string
}

// expect checks the exit code, and that each text is on one stream or the other.
func (o commandOutput) expect(code int, texts ...string) commandOutput {
	o.t.Helper()
	missing := slices.DeleteFunc(texts, func(text string) bool { return strings.Contains(o.stdout+o.stderr, text) })
	if o.code != code || len(missing) > 0 {
		o.t.Fatalf("%q exited %d, want %d, and lacks %q:\n%.4000s%.4000s", o.args, o.code, code, missing, o.stdout, o.stderr)
	}
	return o
}

func (o commandOutput) without(texts ...string) commandOutput {
	o.t.Helper()
	for _, text := range texts {
		if strings.Contains(o.stdout+o.stderr, text) {
			o.t.Errorf("%q printed %q in %.4000q", o.args, text, o.stdout+o.stderr)
		}
	}
	return o
}

func decodeOutput[T any](o commandOutput) (value T) {
	o.t.Helper()
	if err := json.Unmarshal([]byte(o.expect(0).stdout), &value); err != nil {
		o.t.Fatalf("%q: %v in\n%s", o.args, err, o.stdout)
	}
	return value
}

// runningCommand is one that goes on until it is interrupted.
type runningCommand struct{ *process }

func (c *commandLine) start(args ...string) runningCommand {
	c.t.Helper()
	return runningCommand{start(c.t, c.env, args...)}
}

func (r runningCommand) await(text string) {
	r.t.Helper()
	testenv.Eventually(r.t, servertest.Patience, "the command prints "+text, func() bool { return strings.Contains(r.output.String(), text) })
}

// interrupt expects a clean exit, and returns all that was printed.
func (r runningCommand) interrupt() string {
	r.t.Helper()
	r.signal(os.Interrupt)
	if code := r.wait(); code != 0 {
		r.t.Errorf("%q exited %d", r.cmd.Args[1:], code)
	}
	return r.output.String()
}
