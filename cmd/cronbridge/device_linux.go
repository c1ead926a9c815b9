package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// shedStartupPages unmaps the pages of the binary that have been read so far.
// Starting up touches some 40 MB of them, mostly the cloud SDKs', which an agent
// never runs. Those that it does need come back from the page cache as they are used.
func shedStartupPages() {
	program, _ := os.Executable()
	mappings, _ := os.ReadFile("/proc/self/smaps") // without it, the pages simply stay
	var start, end uintptr
	var readOnly bool
	for line := range strings.Lines(string(mappings)) {
		var permissions string
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		case !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &permissions)
			readOnly = err == nil && program != "" && strings.HasSuffix(line, " "+program+"\n") && !strings.Contains(permissions, "w")
		case readOnly && fields[0] == "Anonymous:" && fields[1] == "0": // or else a loader has changed some, and they would be lost
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, end-start, syscall.MADV_DONTNEED)
		}
	}
}
