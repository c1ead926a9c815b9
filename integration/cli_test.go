package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/webhook"
)

func TestCLIScheduleFromApplyToDelete(t *testing.T) {
	t.Parallel()
	cli := startCLI(t)
	address := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	listener := cli.start("listen", "--listen", address)
	listener.await("Listening for webhooks")
	if health := servertest.Connect(t, "http://"+address).Do("GET", "/healthz", ""); health.Status != http.StatusOK {
		t.Fatalf("the receiver's health: %+v", health)
	}
	cli.run("list").expect(0, "no schedules yet")
	following := cli.start("runs", "--follow")

	cli.apply(`
group: ops
schedules:
  team/tick:
    interval: 1s
    target: {url: "http://`+address+`/hook"}
    payload: {n: 9007199254740993}
  yearly: {expression: "@yearly", timezone: Asia/Tokyo, target: {url: "http://`+address+`"}}
`).expect(0, "+ team/tick\n+ yearly\nops: 2 created")
	listener.await(`{"n":9007199254740993}`)
	following.await("succeeded")

	cli.run("pause", "team/tick", "typo").expect(1, "team/tick is paused", `no schedule "typo"`)
	cli.run("list", "--state", "Paused").expect(0, "team/tick  ops    paused").without("yearly")
	cli.run("list", "--backend", "aws").expect(0, "No schedule matches")
	cli.run("get", "yearly").expect(0, "01-01 00:00:00 JST", "overlap skip")
	cli.run("run", "team/tick").expect(1, "paused")

	succeeded := decodeOutput[[]client.Run](cli.run("runs", "team/tick", "--state", "succeeded", "--since", "1h", "-n", "1", "--json"))
	if len(succeeded) != 1 {
		t.Fatalf("got %+v", succeeded)
	}
	cli.run("explain", "team/tick", "--at", succeeded[0].ScheduledTime.Format(time.DateTime)).expect(0, succeeded[0].ID, "answered 204")

	once := []string{"run", "yearly", "--dry-run", "--payload", `{"by":"hand"}`, "--started-by", "ops", "--key", "k", "--wait", "--json"}
	first, second := decodeOutput[client.Run](cli.run(once...)), decodeOutput[client.Run](cli.run(once...))
	if first.State != client.RunSucceeded || !first.DryRun || first.StartedBy != "ops" || second.ID != first.ID {
		t.Errorf("got %+v, and then %+v", first, second)
	}
	listener.await(`{"by":"hand"}`)
	following.await("dry run; by ops")

	cli.run("resume", "--group", "ops").expect(0, "Resumed the group ops (2 schedules)")
	cli.run("delete", "yearly", "typo").expect(0, "Deleted yearly", `no schedule "typo"`)
	cli.run("delete", "--group", "ops", "--json").expect(0, `{"deleted":["team/tick"]}`)
	cli.run("list", "--json").expect(0, "[]")
	following.interrupt()
	listener.interrupt()
}

func TestCLIFollowOutlastsARestart(t *testing.T) {
	t.Parallel()
	cli := startCLI(t)
	hub := servertest.NewHub(t)
	cli.apply(`schedules: {a: {expression: "@yearly", target: {url: "` + hub.URL + `"}}}`).expect(0)
	cli.run("run", "a", "--started-by", "before", "--wait").expect(0)
	following := cli.start("runs", "a", "--follow", "--json")
	following.await(`"started_by":"before"`)

	cli.server.kill()
	following.await("Still trying")
	cli.server.start(t)
	cli.run("run", "a", "--started-by", "after").expect(0)
	following.await(`"started_by":"after"`)
	if printed := following.interrupt(); strings.Count(printed, `"before"`) != 1 {
		t.Errorf("it printed\n%s", printed)
	}
}

func TestCLIKeepsControlCharactersOffTheTerminal(t *testing.T) {
	t.Parallel()
	cli := startCLI(t)
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no\x1b[2J\u009b1m\u202e", http.StatusBadRequest)
	}))
	defer hub.Close()
	const id = "a\u202eb"
	cli.apply(`schedules: {"a\u202eb": {expression: "@yearly", target: {url: "`+hub.URL+`"}, payload: {text: "\e[2J\x9b\x7f"}}}`).expect(0, `+ a\u202eb`)
	cli.run("run", id, "--wait").expect(1, "failed", "rejected")
	for _, args := range [][]string{{"list"}, {"get", id}, {"runs"}, {"export"}, {"explain", id}, {"pause", id}, {"get", "x\x1b[2J"}, {"validate", "\x1b[2J"}, {"\x1b[2J"}} {
		cli.run(args...).without("\x1b", "\u009b", "\x7f", "\u202e")
		cli.run(append(args, "--json")...).without("\x1b", "\u009b", "\x7f", "\u202e")
	}
	cli.apply(cli.run("export").stdout).expect(0, "1 unchanged")
}

func TestCLISaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	cli := startCLI(t)
	cli.with("CRONBRIDGE_API_TOKEN=").run("list").expect(1, "set CRONBRIDGE_API_TOKEN")
	cli.with("CRONBRIDGE_API_TOKEN=s3cret-but-wrong").run("list").expect(1, "token").without("s3cret")
	cli.with("CRONBRIDGE_WEBHOOK_SECRET=").run("listen").expect(1, "set CRONBRIDGE_WEBHOOK_SECRET")
	cli.run("list", "--url", "localhost:1").expect(1, "write it like https://")
	cli.run("list", "--state", "asleep").expect(1, "paused")
	cli.run("pause").expect(2, "--group")
	cli.run("list", "--url", fmt.Sprint("http://127.0.0.1:", testenv.FreePort(t))).expect(1, "cronbridge serve")
}

func TestCLIListenRefusesAnotherSecret(t *testing.T) {
	t.Parallel()
	cli := startCLI(t)
	address := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	listener := cli.with("CRONBRIDGE_WEBHOOK_SECRET=", "CRONBRIDGE_WEBHOOK_SECRET_FILE="+cli.file("secret", webhook.NewSecret()+"\r\n")).start("listen", "--listen", address)
	listener.await("Listening for webhooks")
	cli.apply(`schedules: {a: {expression: "@yearly", target: {url: "http://` + address + `"}}}`).expect(0)
	cli.run("run", "a", "--wait").expect(1, "same secret")
	listener.await("refused a request")
	if printed := listener.interrupt(); strings.Contains(printed, "verified") {
		t.Errorf("it printed\n%s", printed)
	}
}

func TestCLIValidateAgreesWithTheAPI(t *testing.T) {
	t.Parallel()
	cli := startCLI(t)
	for _, expression := range []string{"0 9 1-7 * TUE", "*/30 * * * * *", "0 25 * * *"} {
		request := client.Validation{Backend: "aws", After: "2027-01-01T00:00:00Z"}
		request.Expression, request.Timezone = expression, "Europe/Berlin"
		want, err := cli.server.Client.Validate(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		text, _ := json.MarshalIndent(want, "", "  ")
		code := map[bool]int{true: 0, false: 1}[want.Valid]
		cli.run("validate", expression, "-z", request.Timezone, "-b", "aws", "--after", request.After, "--json").expect(code, string(text))
	}
}
