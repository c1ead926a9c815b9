//go:build !unix

package testenv

import (
	"syscall"
	"testing"
)

func unprivileged(t testing.TB, _ string) *syscall.SysProcAttr {
	t.Helper()
	t.Skip("tests start PostgreSQL only on Unix")
	return nil
}
