//go:build unix

package testenv

import (
	"os"
	"syscall"
	"testing"
)

// unprivileged returns the attributes of a process that works in dir. It has a
// process group of its own, out of reach of the Ctrl-C that ends the tests.
// PostgreSQL refuses to run as root, so root hands it and dir to "nobody".
func unprivileged(t testing.TB, dir string) *syscall.SysProcAttr {
	t.Helper()
	attributes := &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		const nobody = 65534
		if err := os.Chown(dir, nobody, nobody); err != nil {
			t.Fatal(err)
		}
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return attributes
}
