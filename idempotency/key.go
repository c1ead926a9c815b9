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
// noticed. A client may encode its JSON anew for a repeat, so white space,
// escapes and the order of fields make no difference to it.
func Fingerprint(method, path string, body []byte) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q ", method, path)
	hash.Write(canonical(body))
	return hex.EncodeToString(hash.Sum(nil))
}

// canonical returns one spelling of a JSON text, and any other text trimmed.
func canonical(body []byte) []byte {
	body = bytes.TrimSpace(body)
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber() // as floats, two large integers could be equal
	var value any
	if decoder.Decode(&value) != nil || decoder.InputOffset() != int64(len(body)) {
		return body
	}
	sorted, err := json.Marshal(value)
	if err != nil {
		return body
	}
	return sorted
}
