package providers

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/cronbridge/cronbridge/translate"
)

// Timer is a timing in a provider's own grammar, under the name that [Name]
// gives it.
type Timer struct {
	Name string
	translate.Timer
}

// Prefix returns what the name of every timer in a namespace starts with.
func Prefix(namespace string) string {
	return "cb-" + digest(6, namespace) + "-"
}

// Name names a timer by its content, so that schedules which need the same
// ticks share it. The name is 48 lower-case letters, digits and hyphens, which
// every provider accepts; a CronJob's limit of 52 is the tightest.
//
// Names live on in users' clouds. Changing how they are made replaces every
// registered timer.
func Name(namespace string, info Info, t translate.Timer) string {
	return Prefix(namespace) + digest(16, string(info.Backend), info.Destination, t.Key())
}

// digest returns size bytes of a hash of parts, in hexadecimal. Each part
// carries its length, so that no two lists read alike.
func digest(size int, parts ...string) string {
	var text []byte
	for _, part := range parts {
		text = fmt.Appendf(text, "%d:%s", len(part), part)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:size])
}
