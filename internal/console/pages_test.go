package console_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/google/go-cmp/cmp"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/testenv"
)

const markup = `<img src=x onerror=alert(1)>`

// hub is a target that answers with the status in its path, such as /410, and with markup.
type hub struct {
	url      string
	received chan delivery
}

type delivery struct {
	header http.Header
	body   string
}

func startHub(t testing.TB) *hub {
	h := &hub{received: make(chan delivery, 100)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		h.received <- delivery{r.Header, string(body)}
		status := http.StatusOK
		_, _ = fmt.Sscanf(r.URL.Path, "/%d", &status)
		w.WriteHeader(status)
		fmt.Fprint(w, markup)
	}))
	t.Cleanup(server.Close)
	h.url = server.URL
	return h
}

// expect waits for a webhook whose body holds each of the parts.
func (h *hub) expect(t *testing.T, parts ...string) delivery {
	t.Helper()
	select {
	case d := <-h.received:
		for _, part := range parts {
			if !strings.Contains(d.body, part) {
				t.Errorf("the webhook lacks %s: %s", part, d.body)
			}
		}
		return d
	case <-time.After(patience):
		t.Fatal("no webhook came")
		return delivery{}
	}
}

// put saves a schedule that runs hourly.
func (s *site) put(id, target string) {
	s.t.Helper()
	s.api(http.MethodPut, "/v1/schedules/"+url.PathEscape(id), fmt.Sprintf(`{"expression": "0 * * * *", "target": {"url": %q}}`, target))
}

// signIn opens the console at an address, and signs in.
func signIn(t *testing.T, browser context.Context, s *site, address string) *tab {
	t.Helper()
	p := openTab(t, browser, s.url+"/"+address)
	p.write("#token", apiToken)
	p.press(kb.Enter)
	p.see(".top", "Sign out")
	return p
}

func TestConsole(t *testing.T) {
	t.Parallel()
	browser := startChromium(t)
	noon := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

	t.Run("signing in takes the right token, and keeps it out of every URL", func(t *testing.T) {
		p := openTab(t, browser, startServer(t, setup{}).url)
		p.write("#token", invokeToken)
		p.press(kb.Enter)
		p.see("[role=alert]", "not this server's API token")
		p.write("#token", " CRONBRIDGE_API_TOKEN="+apiToken+" ")
		p.press(kb.Enter)
		p.see(".empty", "Welcome")
		if urls := p.eval("[location.href, document.cookie, performance.getEntries().map((e) => e.name)]"); !strings.Contains(urls, "/v1/overview") || strings.Contains(urls, "-token") {
			t.Errorf("the page used these URLs: %s", urls)
		}
		p.click("button", "Sign out")
		p.see("#token", "")
		p.expect("sessionStorage.length + localStorage.length", "0")
	})

	t.Run("a schedule is built from a preset, run by hand, paused and deleted", func(t *testing.T) {
		s, h := startServer(t, setup{}), startHub(t)
		p := signIn(t, browser, s, "#/schedules")
		p.click(".empty a", "New schedule")
		p.write(`[data-field="id"]`, "billing/été 100%")
		p.click("[data-preset]", "Every N minutes")
		p.write(`[aria-label="Minutes between runs"]`, "45")
		p.click("button", "Create schedule")
		p.see("[role=alert]", "Not saved")
		p.see(`[data-field="target.url"][aria-invalid="true"]`, "")
		p.write(`[data-field="target.url"]`, h.url)
		p.click("button", "Create schedule")
		p.see("h1", "billing/été 100%")
		if saved := must(s.Get(t.Context(), "billing/été 100%")); saved.Interval != "45m" || saved.Expression != "" {
			t.Errorf("saved %+v", saved.Timing)
		}

		p.click("button", "Run now")
		p.write("#started-by", "on call")
		p.press(kb.Enter)
		h.expect(t, `"source":"manual"`, `"started_by":"on call"`, `"dry_run":false`)
		p.see(".runs tr", "by on call")
		p.click("button", "Dry run")
		p.click("dialog button", "Start the dry run")
		h.expect(t, `"dry_run":true`)

		p.click("button", "Pause")
		p.see(".summary .badge", "Paused")
		p.see("button:disabled", "Run now")
		p.click("button", "Delete")
		p.click("dialog button", "Delete")
		p.see(".empty", "No schedules yet")
	})

	t.Run("a failure is shown as text, explained, drawn, and undone by the badge", func(t *testing.T) {
		clock := testenv.NewClock(noon.Add(-time.Minute))
		s, h := startServer(t, setup{now: clock.Now}), startHub(t)
		s.api(http.MethodPut, "/v1/schedules/"+url.PathEscape(markup),
			fmt.Sprintf(`{"expression": "0 * * * *", "target": {"url": "%s/410"}, "payload": {"note": %q}}`, h.url, markup))
		clock.Set(noon)
		s.tick(markup, noon)

		p := signIn(t, browser, s, "#/schedules")
		p.see(`.strip[aria-label="1 failed"]`, "")
		p.click(".schedules a", markup)
		p.see("h1", markup)
		p.see(".payload", markup)
		p.click(".disclose", "")
		p.see(".attempts", "HTTP 410")
		p.see(".more", markup)
		p.expect(`all("main img").length`, "0")

		p.click("button.badge", "Reactivate")
		p.see(".summary .badge", "Active")
		if state := must(s.Get(t.Context(), markup)).State; state != client.StateActive {
			t.Errorf("the schedule is %s", state)
		}
		p.click(".top a", "Overview")
		p.see(".reading", "0 succeeded, 1 failed")
		p.eval(`find('[data-key="Outcomes"]').focus()`)
		p.press(kb.End)
		p.see(".reading b", "Mon 4 Jan, 07:00")
	})

	t.Run("an edit loses nothing, and overwrites nobody", func(t *testing.T) {
		s, h := startServer(t, setup{}), startHub(t)
		const payload = `{"z":12345678901234567890123,"2":1.10,"payload":{"a \"}\\":[[],{},1e400]}}`
		s.api(http.MethodPut, "/v1/schedules/rich", fmt.Sprintf(`{
			"interval": "90m", "anchor": "2027-01-04T08:00:07Z", "timezone": "Asia/Tokyo", "active_window": {"days": ["mon", "fri"], "from": "09:00", "to": "17:00"},
			"start_at": "2027-01-01T00:00:00Z", "end_at": "2099-01-01T00:00:00Z", "retry": {"attempts": 3, "min_backoff": "7s", "max_backoff": "9m"},
			"grace": "11m", "spread": "2s", "catch_up": "latest", "backend": "builtin", "sink_execution": "LOCAL", "run_timeout": "3h",
			"target": {"url": %q, "headers": {"X-Key": "hush"}}, "payload": %s}`, h.url, payload))
		want := must(s.Get(t.Context(), "rich")).Spec

		p := signIn(t, browser, s, "#/schedules/rich/edit")
		p.write(`[aria-label="Minutes between runs"]`, "100")
		p.click("button", "Save changes")
		p.see(".card", "Revision 2")
		want.Interval = "100m"
		if diff := cmp.Diff(want, must(s.Get(t.Context(), "rich")).Spec); diff != "" {
			t.Errorf("the edit changed more than the interval:\n%s", diff)
		}
		must(s.RunNow(t.Context(), "rich", client.ManualRun{}))
		if got := h.expect(t, payload).header.Get("X-Key"); got != "hush" {
			t.Errorf("the stored header is now %q", got)
		}

		p.click("a", "Edit")
		p.write(`[aria-label="Minutes between runs"]`, "110")
		s.put("rich", h.url)
		p.click("button", "Save changes")
		p.see("[role=alert]", "Someone changed")

		p.eval(`location.hash = "#/new"`)
		p.write(`[data-field="id"]`, "rich")
		p.write(`[data-field="target.url"]`, h.url)
		p.click("button", "Create schedule")
		p.see("[role=alert]", "already a schedule")
		if got := must(s.Get(t.Context(), "rich")); got.Revision != 3 {
			t.Errorf("a refused save made revision %d", got.Revision)
		}
	})

	t.Run("the list pages, searches and filters, and says when the server is away", func(t *testing.T) {
		s, h := startServer(t, setup{}), startHub(t)
		for i := range 30 {
			s.put(fmt.Sprintf("job-%02d", i), h.url)
		}
		must(s.Pause(t.Context(), "job-17"))
		const listed = `all(".schedules td > a").map((a) => a.textContent.slice(4)).join(" ") === %s`

		p := signIn(t, browser, s, "#/schedules")
		p.click("button", "Next")
		p.await(listed, "25 26 27 28 29")
		p.press("/")
		p.expect("document.activeElement.id", "search")
		p.write("#search", "7")
		p.await(listed, "07 17 27")
		p.choose(`[aria-label="State"]`, "paused")
		p.await(listed, "17")
		p.expect("location.hash", "#/schedules?search=7&state=paused")
		p.write("#search", "nothing")
		p.see(".empty", "No schedule matches")
		s.stop()
		p.write("#search", "job")
		p.see("[role=alert]", "did not answer")
	})

	t.Run("no page is wider than a phone, or has a control without a name", func(t *testing.T) {
		s, h := startServer(t, setup{}), startHub(t)
		id := strings.Repeat("long", 50)
		s.put(id, h.url+"/"+id)
		must(s.RunNow(t.Context(), id, client.ManualRun{StartedBy: id}))
		p := signIn(t, browser, s, "")
		p.resize(360, 740)
		for _, page := range [][2]string{
			{"", ".bars"}, {"schedules", ".strip"}, {"runs", ".runs"}, {"schedules/" + id, ".runs"}, {"schedules/" + id + "/edit", ".backends"},
		} {
			p.eval("(document.querySelector('main').remove(), location.hash = %s)", "#/"+page[0]+"?")
			p.see(page[1], "")
			p.expect("document.documentElement.scrollWidth <= innerWidth || location.hash", "true")
			p.expect(`all("input, select, textarea, button").filter((e) => !e.ariaLabel && !e.labels.length && !(e.matches("button") && e.textContent)).map((e) => e.outerHTML)`, "")
		}
	})
}
