package translate

import (
	"fmt"
	"slices"
	"strings"
)

// Backend names a scheduler.
type Backend string

// The backends.
const (
	Builtin    Backend = "builtin"
	AWS        Backend = "aws"
	GCP        Backend = "gcp"
	Kubernetes Backend = "kubernetes"
	Device     Backend = "device"
)

// Backends lists every backend.
func Backends() []Backend {
	return []Backend{Builtin, AWS, GCP, Kubernetes, Device}
}

// Remote reports whether b is an outside scheduler, which runs a schedule by timers.
func (b Backend) Remote() bool {
	return b == AWS || b == GCP || b == Kubernetes
}

// ParseBackend reads a backend's name, in any case.
func ParseBackend(text string) (Backend, error) {
	b := Backend(strings.ToLower(strings.TrimSpace(text)))
	if !slices.Contains(Backends(), b) {
		return "", fmt.Errorf("%.40q is not a backend; use %s", text, orList(Backends()))
	}
	return b, nil
}

// orList writes backends as "a, b or c".
func orList(backends []Backend) string {
	var text strings.Builder
	for i, b := range backends {
		if i == len(backends)-1 && i > 0 {
			text.WriteString(" or ")
		} else if i > 0 {
			text.WriteString(", ")
		}
		text.WriteString(string(b))
	}
	return text.String()
}
