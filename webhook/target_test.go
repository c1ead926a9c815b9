package webhook_test

import (
	"strings"
	"testing"

	"github.com/cronbridge/cronbridge/webhook"
)

func TestOrigin(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]string{
		"https://hub.example.com/hooks?a=1#b":  "https://hub.example.com:443",
		" HTTPS://Hub.Example.COM:443\n":       "https://hub.example.com:443",
		"https://hub.example.com:/":            "https://hub.example.com:443",
		"http://hub.example.com":               "http://hub.example.com:80",
		"http://hub.example.com:0443":          "http://hub.example.com:443",
		"http://[2001:DB8:0::1]:8080/":         "http://[2001:db8::1]:8080",
		"https://a.example#@hub.example.com/x": "https://a.example:443",
	} {
		if got, err := webhook.Origin(url); got != want || err != nil {
			t.Errorf("%q gave %q, %v, want %q", url, got, err, want)
		}
	}
}

func TestBadURLsAreExplainedButNotQuoted(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]string{
		"":                                      "http:// or https://",
		"hub.example.com/hunter2":               "http:// or https://",
		"file:///hunter2":                       "http:// or https://",
		"https:///hunter2":                      "no host",
		"https://:443/hunter2":                  "no host",
		"https://ops:hunter2@hub.example.com":   "Authorization header",
		"https://hub.example.com/hunter2 x":     "white space",
		"https://hub.example.com/hunter2%zz":    "malformed",
		"https://hub.example.com/hunter2\x00":   "malformed",
		"https://hub.example.com:hunter2":       "malformed",
		"https://hub.example.com:0/hunter2":     "1 to 65535",
		"https://hub.example.com:65536/hunter2": "1 to 65535",

		"https://hub.example.com/" + strings.Repeat("hunter2", 300): "limit of 2048",
	} {
		if _, err := webhook.Origin(url); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60q gave %v, want %q", url, err, want)
		}
	}
}

func TestCheckHeader(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, value, want string }{
		{"Authorization", "Bearer hunter2", ""},
		{"x_team.id", "größe\t1", ""},
		{"User-Agent", "", ""},
		{"X-Key", strings.Repeat("x", 8192), ""},
		{"X-Key", strings.Repeat("hunter2", 1200), "limit of 8192"},
		{"X-Key", "hunter2\n", "line break"},
		{"X-Key", "hunter2\x00", "control character"},
		{"", "hunter2", "from 1 to 256"},
		{strings.Repeat("x", 257), "", "from 1 to 256"},
		{"X-Key: hunter2", "", "a colon"},
		{"X-Größe", "", "letters, digits and hyphens"},
		{"WEBHOOK-SIGNATURE", "hunter2", "set by the sender"},
		{"idempotency-key", "", "set by the sender"},
		{"Host", "", "set by the sender"},
		{"Transfer-Encoding", "", "set by the sender"},
	} {
		err := webhook.CheckHeader(c.name, c.value)
		if (err == nil) != (c.want == "") || err != nil && (!strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%.30q: %.30q gave %v, want %q", c.name, c.value, err, c.want)
		}
	}
}
