package webhook_test

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/webhook"
)

// These addresses are only ever values: nothing dials them.
func TestGuardJudgesAddresses(t *testing.T) {
	t.Parallel()
	strict, lax := newGuard(t), newGuard(t, "0.0.0.0/0", "::/0")
	for _, c := range []struct {
		strict, lax bool
		addresses   string
	}{
		{true, true, `1.1.1.1 172.15.255.255 172.32.0.0 100.63.255.255 100.128.0.0 169.253.255.255 223.255.255.255
			2606:4700::1111 ::ffff:1.1.1.1 64:ff9b::1.1.1.1 2002:101:101::`},
		{false, true, `127.0.0.1 127.255.255.254 10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.1
			0.1.2.3 192.0.0.8 192.0.2.1 198.18.0.1 240.0.0.1
			::1 fc00::1 fd12::1%eth0 fec0::1 2001:db8::1 2001::1 100::1 64:ff9b:1::1.1.1.1
			::ffff:127.0.0.1 ::ffff:10.0.0.1 ::127.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1::`},
		{false, false, `169.254.0.0 169.254.169.254 169.254.255.255 fe80::1 fe80::1%eth0 febf::1
			::ffff:169.254.169.254 ::169.254.169.254 ::ffff:0:169.254.169.254 64:ff9b::169.254.169.254 2002:a9fe:a9fe::
			fd00:ec2::254 fd00:ec2::254%eth0 fd20:ce::254 168.63.129.16 100.100.100.200 192.0.0.192
			0.0.0.0 :: ::ffff:0.0.0.0 224.0.0.1 ff02::1 255.255.255.255`},
	} {
		for text := range strings.FieldsSeq(c.addresses) {
			addr := netip.MustParseAddr(text)
			for guard, passes := range map[*webhook.Guard]bool{strict: c.strict, lax: c.lax} {
				if err := guard.Check(addr); (err == nil) != passes {
					t.Errorf("%s, with everything allowed %v: got %v", text, guard == lax, err)
				} else if err != nil && !strings.Contains(err.Error(), "--allow-targets") {
					t.Errorf("%s: %q does not name the flag", text, err)
				}
			}
		}
	}
	if lax.Check(netip.Addr{}) == nil {
		t.Error("the zero address passed")
	}
}

func TestGuardAllowsOnlyWhatIsListed(t *testing.T) {
	t.Parallel()
	guard := newGuard(t, " 10.1.2.3/16\n", "", "127.0.0.1", "::ffff:192.168.0.0/120", "FD12::/16", "169.254.0.0/16")
	for text, passes := range map[string]bool{
		"10.1.0.0": true, "10.1.255.255": true, "::ffff:10.1.0.1": true, "64:ff9b::10.1.0.1": true, "10.2.0.0": false,
		"127.0.0.1": true, "127.0.0.2": false, "::1": false,
		"192.168.0.9": true, "192.168.1.9": false,
		"fd12::1": true, "fd13::1": false,
		"169.254.0.1": false,
	} {
		if err := guard.Check(netip.MustParseAddr(text)); (err == nil) != passes {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestGuardRefusesABadList(t *testing.T) {
	t.Parallel()
	for _, bad := range []string{"localhost", "10.0.0.0/33", "10.0.0", "10.0.0.*", "127.0.0.1:80"} {
		if _, err := webhook.NewGuard([]string{"10.0.0.0/8", bad}); err == nil || !strings.Contains(err.Error(), `"`+bad+`"`) {
			t.Errorf("%q gave %v", bad, err)
		}
	}
}

func TestCheckURL(t *testing.T) {
	t.Parallel()
	guard := newGuard(t, "127.0.0.1")
	for url, want := range map[string]string{
		"https://hub.example.com/hooks": "",
		"http://127.0.0.1:8080":         "",
		"http://10.0.0.1/hooks":         "add 10.0.0.1 to --allow-targets",
		"http://[::1]:8080/":            "add ::1 to --allow-targets",
		"http://[fe80::1%25eth0]/":      "link-local",
		"http://127.0.0.1:65536":        "port",
		"hub.example.com":               "http://",
	} {
		if err := guard.CheckURL(url); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", url, err, want)
		}
	}
}

func TestGuardChecksWhereANameLeads(t *testing.T) {
	t.Parallel()
	hub := newHub(t, answering(http.StatusOK, ""))
	byName := strings.Replace(hub.URL, "127.0.0.1", "localhost", 1)
	strict := webhook.NewSender(newGuard(t).Client(1), parseSecrets(t, secret), time.Now)
	for _, url := range []string{hub.URL, byName} {
		reply := strict.Send(t.Context(), webhook.Target{URL: url}, digest())
		if reply.Verdict != webhook.Failed || !reply.Unsent || !strings.Contains(reply.Message, "--allow-targets") {
			t.Errorf("%s gave %+v", url, reply)
		}
	}
	if reply := newSender(t).Send(t.Context(), webhook.Target{URL: byName}, digest()); reply.Verdict != webhook.Succeeded {
		t.Errorf("once allowed, it gave %+v", reply)
	}
	hub.only(t)
}

func TestGuardsClientFollowsNoRedirect(t *testing.T) {
	t.Parallel()
	hub := newHub(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/elsewhere", http.StatusFound) })
	resp, err := loopbackClient(t).Get(hub.URL)
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()
	hub.only(t)
}
