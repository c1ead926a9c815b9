package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/schedule"
)

// idleSpec is the rest of a schedule that the test never lets fire, in flow style.
const idleSpec = `run_at: 2099-01-01T00:00:00Z, target: {url: "https://hub.invalid"}`

func TestCLIExportThenApplyChangesNothing(t *testing.T) {
	t.Parallel()
	cli := startCLI(t)
	authorizations := make(chan string, 1)
	hub := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { authorizations <- r.Header.Get("Authorization") }))
	defer hub.Close()
	cli.applyFile(cli.run("export").stdout).expect(0, "0 created")

	timings := []schedule.Timing{
		{Expression: "*/5 0 1 1 *", StartAt: "2090-01-01T00:00:00Z", DST: &schedule.DST{Gap: "skip"}},
		{Expression: "CRON_TZ=Asia/Tokyo 0 9 1 1 *", StartAt: "2090-01-01T00:00:00Z", ActiveWindow: &schedule.Window{Days: []string{"mon"}, From: "09:00", To: "17:30"}},
		{Interval: "900h"},
		{ScheduledFor: &schedule.LocalTime{Date: "2099-08-15", Time: "09:30"}, Timezone: "Europe/Oslo"},
	}
	groups := map[string]map[string]client.Spec{"": {}, "NO": {}, "team/a: b": {}}
	for i, id := range []string{"null", "007", "<<", "a: b #c", "*/5", "請求😀", "payload", `"'`, "- x", "~", "1e3", "{a}"} {
		groups[[]string{"", "NO", "team/a: b"}[i%3]][id] = client.Spec{
			Timing: timings[i%len(timings)],
			Target: client.Target{URL: hub.URL + "/?a=1&b=2", Headers: map[string]*string{"Authorization": new("Bearer s3cret")}},
			Payload: json.RawMessage(`{"big":123456789012345678901234567890,"exact":9007199254740993,"price":1.10,"zip":"01234","":null,` +
				`"words":["NO","09:30","2027-01-01","true"," a\n\tb ","\u0000\u001b","<&>","\ud83d\ude00"],"nested":{"<<":{},"l":[[]]}}`),
			Policy: client.Policy{Overlap: client.OverlapQueue, Spread: "10s", Retry: client.Retry{Attempts: new(2)}},
		}
	}
	for group, specs := range groups {
		var err error
		if group != "" {
			_, err = cli.server.Client.Deploy(t.Context(), group, specs, client.DeployOptions{})
		}
		for id, spec := range specs {
			if group == "" && err == nil {
				_, err = cli.server.Client.Put(t.Context(), id, spec)
			}
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	cli.run("pause", "007").expect(0)

	before := cli.run("list", "--json").stdout
	for _, format := range [][]string{{"export"}, {"export", "--json"}} {
		exported := cli.run(format...).expect(0).without("s3cret")
		applied := cli.applyFile(exported.stdout).expect(0)
		if strings.Count(applied.stdout, ": 0 created, 0 changed, 0 removed, 4 unchanged\n") != 3 {
			t.Errorf("applying\n%s\ngave\n%s", exported.stdout, applied.stdout)
		}
	}
	cli.apply(cli.run("export", "--group", "NO").stdout).expect(0, "NO: 0 created, 0 changed, 0 removed, 4 unchanged").without("team")
	if diff := cmp.Diff(before, cli.run("list", "--json").stdout); diff != "" {
		t.Errorf("the schedules changed:\n%s", diff)
	}
	cli.run("run", "<<", "--wait").expect(0)
	if got := <-authorizations; got != "Bearer s3cret" {
		t.Errorf("the stored header became %q", got)
	}
}

func TestCLIApplyShowsTheDifference(t *testing.T) {
	t.Parallel()
	cli := startCLI(t)
	cli.apply("group: g\nschedules: {same: {" + idleSpec + "}, edited: {" + idleSpec + "}, dropped: {" + idleSpec + "}}\n---\nschedules: {loose: {" + idleSpec + "}}").expect(0)
	before := cli.run("export").stdout

	file := cli.file("next.yaml", "group: g\nschedules: {same: {"+idleSpec+"}, edited: {overlap: allow, "+idleSpec+"}, added: {"+idleSpec+"}}\n"+
		"---\nschedules: {loose: {payload: {a: 1}, "+idleSpec+"}, other: {"+idleSpec+"}}")
	const grouped, loose = "+ added\n~ edited  overlap\n- dropped\n", "+ other\n~ loose  payload\n"
	cli.run("apply", "-f", file, "--dry-run").expect(0, grouped+"g: 1 to create, 1 to change, 1 to remove, 1 unchanged", loose)
	cli.run("export").expect(0, before)

	// These would be the variables of --dry-run and --json, if they had any.
	cli.with("CRONBRIDGE_DRY_RUN=true", "CRONBRIDGE_JSON=true").run("apply", "-f", file).expect(0, grouped+"g: 1 created", loose+"In no group: 1 created, 1 changed")
	cli.run("apply", "-f", file, "--json").expect(0, `{"group":"g","created":[],"changed":[],"unchanged":["added","edited","same"]`, `"unchanged":["loose","other"]`)
}

func TestCLIApplyOfABadFileChangesNothing(t *testing.T) {
	t.Parallel()
	cli := startCLI(t)
	cli.apply("group: g\nschedules: {kept: {" + idleSpec + "}}").expect(0)
	before := cli.run("export").stdout
	const badZone = "  b:\n    expression: 0 9 * * *\n    timezone: Europe/Berln\n    target: {url: 'https://hub.invalid'}\n"
	for file, want := range map[string]string{
		"":                        "is empty",
		"group: g\n":              `no "schedules"`,
		"group: g\nschedules: {}": "delete --group",
		"group: g\nschedules:\n  a:\n    expression: */5 * * * *\n":                 "line 4: in YAML, a value that starts with * must be quoted",
		"group: g\nschedules:\n  a: {" + idleSpec + "}\n" + badZone:                 "schedules.yaml:6: b: timezone",
		"schedules:\n  a: {" + idleSpec + "}\n" + badZone:                           "try: Europe/Berlin",
		"group: g\nschedules: {a: {" + idleSpec + "}}\n---\nschedules:\n" + badZone: "nothing was changed",
		"schedules: {kept: {overlap: allow, " + idleSpec + "}}":                     `belongs to the group "g"`,
	} {
		cli.applyFile(file).expect(1, want)
	}
	if after := cli.run("export").stdout; after != before {
		t.Errorf("the schedules became\n%s", after)
	}
}

func TestCLIGoesPastOnePage(t *testing.T) {
	t.Parallel()
	cli := startCLI(t)
	var file strings.Builder
	file.WriteString("group: g\nschedules:\n")
	for i := range 1001 {
		fmt.Fprintf(&file, "  job-%04d: {%s}\n", i, idleSpec)
	}
	cli.apply(file.String()).expect(0, "1001 created")
	cli.run("list").expect(0, "job-0000", "job-1000")
	cli.run("list", "--limit", "2").expect(0, "job-0001").without("job-0002")
	cli.apply(cli.run("export").stdout).expect(0, "0 removed, 1001 unchanged")
}
