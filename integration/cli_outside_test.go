package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// goTool runs the go command with no network, so that it uses only what the repository has fetched.
func goTool(t *testing.T, folder string, env []string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env = folder, append(append(os.Environ(), "GOPROXY=off", "GOWORK=off", "CGO_ENABLED=0"), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, output)
	}
}

func TestInstalledBinaryRunsTheDemoFromAnyFolder(t *testing.T) {
	t.Parallel()
	bin, temporary := t.TempDir(), t.TempDir()
	goTool(t, "..", []string{"GOBIN=" + bin}, "install", "./cmd/cronbridge")
	cli := commandLine{t: t, program: filepath.Join(bin, "cronbridge"), folder: t.TempDir(), env: []string{
		"TMPDIR=" + temporary,
		// Settings for some other server, each of which would spoil the demo.
		"CRONBRIDGE_DATABASE=missing/real.db", "CRONBRIDGE_BACKEND=aws", "CRONBRIDGE_CLOCK=false", "CRONBRIDGE_AWS_GROUP=half",
		"CRONBRIDGE_MAX_BACKLOG=many", "CRONBRIDGE_URL=nowhere", "CRONBRIDGE_API_TOKEN_FILE=missing", "CRONBRIDGE_WEBHOOK_SECRET=bad",
	}}
	demo := cli.run("demo").expect(0, "cron(0 9 ? * MON-FRI *)", "duplicate", "succeeded")
	if verified := regexp.MustCompile(`verified  run \w{8}`).FindAllString(demo.stdout, -1); len(verified) != 3 || demo.stderr != "" {
		t.Errorf("it printed\n%s%s", demo.stdout, demo.stderr)
	}
	for _, folder := range []string{temporary, cli.folder} {
		if left, _ := os.ReadDir(folder); len(left) > 0 {
			t.Errorf("it left %v behind", left)
		}
	}
}

const outsideHub = `package main

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/schedule"
)

func main() {
	firings := make(chan client.Firing, 100)
	receiver, err := client.Receiver(func(_ context.Context, f client.Firing) error { firings <- f; return nil }, os.Getenv("CRONBRIDGE_WEBHOOK_SECRET"))
	if err != nil {
		log.Fatal(err)
	}
	api, err := client.New(os.Getenv("CRONBRIDGE_URL"), os.Getenv("CRONBRIDGE_API_TOKEN"))
	if err != nil {
		log.Fatal(err)
	}
	spec := client.Spec{Timing: schedule.Timing{Interval: "1s"}, Target: client.Target{URL: httptest.NewServer(receiver).URL}, Payload: []byte("{\"n\":9007199254740993}")}
	if _, err := api.Put(context.Background(), "outside", spec); err != nil {
		log.Fatal(err)
	}
	select {
	case f := <-firings:
		fmt.Println(f.ScheduleID, f.Source, string(f.Payload))
	case <-time.After(2 * time.Minute):
		log.Fatal("no firing came")
	}
}
`

func TestProgramOutsideTheRepositoryReceivesAFiring(t *testing.T) {
	t.Parallel()
	cli := startCLI(t)
	repository, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"go.mod", "go.sum"} { // for the versions that are at hand
		content, err := os.ReadFile(filepath.Join(repository, name))
		if err != nil {
			t.Fatal(err)
		}
		cli.file(name, string(content))
	}
	cli.file("main.go", outsideHub)
	const module = "github.com/cronbridge/cronbridge"
	goTool(t, cli.folder, nil, "mod", "edit", "-module", "example.com/hub", "-require", module+"@v0.0.0", "-replace", module+"="+repository)
	goTool(t, cli.folder, nil, "build", "-buildvcs=false", "-o", "hub")
	cli.program = filepath.Join(cli.folder, "hub")
	cli.run().expect(0, `outside builtin {"n":9007199254740993}`)
}
