package console_test

import "testing"

func TestNextRunsShowSecondsForAllOrNone(t *testing.T) {
	t.Parallel()
	browser := startChromium(t)
	for expression, want := range map[string]string{
		"0,30 0 12 * * *": "12:00:00,12:00:30,12:00:00,12:00:30,12:00:00",
		"0,30 12 * * *":   "12:00,12:30,12:00,12:30,12:00",
	} {
		t.Run(expression, func(t *testing.T) {
			s := startSite(t)
			s.save("noon", `"expression": "`+expression+`"`)
			p := signIn(t, browser, s, "#/schedules/noon")
			p.see(".upcoming", "12:00")
			p.expect(`all(".upcoming b").map((e) => e.textContent)`, want)
			p.click("a", "Edit")
			p.see(".next", "12:00")
			p.expect(`all(".next time b").map((e) => e.textContent)`, want)
		})
	}
}
