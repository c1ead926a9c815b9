package aws_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/internal/fakes"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/translate"
)

const template = "../../deploy/aws/cronbridge.yaml"

func TestTemplatePassesLint(t *testing.T) {
	lint := exec.CommandContext(t.Context(), testenv.Tool(t, "cfn-lint"), "--include-checks", "I", "--template", template)
	lint.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true")
	if output, err := lint.CombinedOutput(); err != nil {
		t.Errorf("cfn-lint: %v\n%s", err, output)
	}
}

// A rule that does not match drops events without an error.
func TestTemplateRuleMatchesOurEvents(t *testing.T) {
	text, err := os.ReadFile(template)
	if err != nil {
		t.Fatal(err)
	}
	cloud := fakes.New(t, translate.AWS, fakes.Options{})
	timer := providers.Timer{Name: "cb-1", Timer: translate.Timer{Expression: "cron(0 9 * * ? *)", Timezone: "UTC"}}
	if _, err := cloud.Provider.Create(t.Context(), timer); err != nil {
		t.Fatal(err)
	}
	var event struct {
		Source     string `json:"source"`
		DetailType string `json:"detail-type"`
	}
	if err := json.Unmarshal(cloud.Callback(timer.Name, time.Now()).Body, &event); err != nil {
		t.Fatal(err)
	}
	want := "EventPattern: source: [" + event.Source + "] detail-type: [" + event.DetailType + "] Targets:"
	if !strings.Contains(strings.Join(strings.Fields(string(text)), " "), want) {
		t.Errorf("the template lacks %q", want)
	}
}
