package kubernetes

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/providers/internal/wire"
)

// jobHeader marks a callback as a Job's, and names the Job.
const jobHeader = "Cronbridge-Job"

type invocation struct {
	Timer         string `json:"timer"`
	ScheduledTime string `json:"scheduled_time"`
}

// NewRequest returns the callback that a timer's Job sends to the server at url.
//
// Only the Job's name, which is the CronJob's followed by the scheduled time in
// minutes since 1970, tells a Pod that time. A Job that is named otherwise, as
// one made by hand is, gives [providers.ErrNoTime].
func NewRequest(ctx context.Context, url, token, timer, job string) (*http.Request, error) {
	base, err := wire.BaseURL(url)
	if err != nil {
		return nil, fmt.Errorf("the server's URL %w", err)
	}
	// Eight digits last from 1989 to 2160. Any other number is not a time in minutes.
	suffix, ours := strings.CutPrefix(job, timer+"-")
	minutes, err := strconv.ParseUint(suffix, 10, 32)
	if !ours || err != nil || len(suffix) != 8 {
		return nil, fmt.Errorf("%w, since the CronJob controller did not name the Job %q: to run a schedule now, use POST /v1/schedules/{id}/runs", providers.ErrNoTime, job)
	}
	body, err := json.Marshal(invocation{Timer: timer, ScheduledTime: time.Unix(int64(minutes)*60, 0).UTC().Format(time.RFC3339)})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, base.String()+wire.InvocationPath, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(jobHeader, job)
	return request, nil
}

// Verify implements [providers.Provider]. The invoke token is the proof.
func (p *Provider) Verify(_ context.Context, c providers.Callback) (providers.Tick, error) {
	if c.Header.Get(jobHeader) == "" {
		return providers.Tick{}, providers.ErrNotOurs
	}
	if !c.Trusted {
		return providers.Tick{}, fmt.Errorf("%w: put this server's invoke token in the Secret that --kubernetes-secret names", providers.ErrUnauthorized)
	}
	var body invocation
	if err := json.Unmarshal(c.Body, &body); err != nil {
		return providers.Tick{}, fmt.Errorf("the body is not what cronbridge invoke sends (%w): check --kubernetes-image", err)
	}
	return wire.Tick(body.Timer, body.ScheduledTime)
}
