package webhook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"
)

// Firing is one run of a schedule, and the body of a webhook in the Standard
// format. Its times are in the schedule's zone, and null if there is none.
type Firing struct {
	RunID      string `json:"run_id"`
	ScheduleID string `json:"schedule_id"`
	Revision   int64  `json:"revision"`
	Source     string `json:"source"` // the scheduler that fired, or "manual"
	DryRun     bool   `json:"dry_run"`

	ScheduledTime         time.Time  `json:"scheduled_time"`
	FiredAt               time.Time  `json:"fired_at"` // sent to the millisecond
	LateByMS              int64      `json:"late_by_ms"`
	PreviousScheduledTime *time.Time `json:"previous_scheduled_time"`
	NextScheduledTime     *time.Time `json:"next_scheduled_time"`
	LastSucceededTime     *time.Time `json:"last_succeeded_time"`

	Timezone   string `json:"timezone"`
	Expression string `json:"expression,omitempty"`
	Interval   string `json:"interval,omitempty"`
	StartedBy  string `json:"started_by,omitempty"` // who asked for a manual run
	RetryOf    string `json:"retry_of,omitempty"`   // the failed run that this one repeats

	// Payload is a JSON object whose values are sent as they are written. If it is unset, {} is sent.
	Payload json.RawMessage `json:"payload,omitempty"`
}

// Format is the shape of a webhook's body. The empty Format is Standard.
type Format string

// The formats that a target can ask for.
const (
	Standard Format = "standard"  // a Firing
	FlowLike Format = "flow-like" // a call to a Flow-Like hub's trigger route
)

func (f Firing) render(format Format) ([]byte, error) {
	f.FiredAt = f.FiredAt.Truncate(time.Millisecond)
	if len(f.Payload) == 0 || string(f.Payload) == "null" {
		f.Payload = json.RawMessage("{}")
	}
	switch format {
	case Standard, "":
		return encode(&f)
	case FlowLike:
		return renderFlowLike(f)
	default:
		return nil, fmt.Errorf("the target's format %q is unknown: use %q or %q", format, Standard, FlowLike)
	}
}

// encode is json.Marshal without its rewriting of <, > and & inside a payload.
func encode[T any](value *T) ([]byte, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, fmt.Errorf("encode the webhook's body: %w", err)
	}
	return bytes.TrimSuffix(body.Bytes(), []byte("\n")), nil
}
