package translate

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
