package fakes

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// lifelineScript runs a program until its own input closes. That also happens
// when the test binary panics, times out or is killed, when no cleanup would run.
const lifelineScript = `"$@" & read -r _; kill -9 $!; wait`

// startProgram runs a server in dir until the test ends, and shows the end of
// its log if the test failed.
func startProgram(t testing.TB, dir string, env []string, program string, args ...string) {
	t.Helper()
	log, err := os.Create(filepath.Join(dir, filepath.Base(program)+".log"))
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", append([]string{"-c", lifelineScript, "lifeline", program}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(os.Environ(), env...), log, log
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = lifeline.Close()
		_ = cmd.Wait()
		_ = log.Close()
		if t.Failed() {
			text, _ := os.ReadFile(log.Name())
			t.Logf("the end of %s:\n%s", filepath.Base(log.Name()), text[max(0, len(text)-1500):])
		}
	})
}
