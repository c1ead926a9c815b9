package idempotency

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const maxKeyLength = 255

// ParseKey returns the key in an Idempotency-Key header, or "" if there is no
// header. A key is up to 255 printable ASCII characters, and is the same
// whether it is sent bare or as a quoted string.
func ParseKey(header string) (string, error) {
	key := strings.TrimSpace(header)
	if strings.HasPrefix(key, `"`) {
		var err error
		if key, err = strconv.Unquote(key); err != nil {
			return "", errors.New("the Idempotency-Key is badly quoted: send it bare, or between two double quotes")
		}
		if key == "" {
			return "", errors.New("the Idempotency-Key is empty: send a unique value such as a UUID, or no header")
		}
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", errors.New("the Idempotency-Key must be printable ASCII: send a value such as a UUID")
	}
	if len(key) > maxKeyLength {
		return "", fmt.Errorf("the Idempotency-Key is over the limit of %d characters: send a value such as a UUID", maxKeyLength)
	}
	return key, nil
}

// Fingerprint identifies a request, so that a key's reuse for another one is
// noticed. White space between JSON tokens makes no difference to it.
func Fingerprint(method, path string, body []byte) string {
	var compact bytes.Buffer
	if json.Compact(&compact, body) == nil {
		body = compact.Bytes()
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q ", method, path)
	hash.Write(bytes.TrimSpace(body))
	return hex.EncodeToString(hash.Sum(nil))
}
