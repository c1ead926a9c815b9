package runs

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/schedule"
	"github.com/cronbridge/cronbridge/translate"
	"github.com/cronbridge/cronbridge/webhook"
)

const (
	maxAttempts = 100
	maxWait     = 24 * time.Hour // for a report, between attempts, and in a one-time schedule's spread
)

// policy is a checked [client.Policy]. Its defaults are filled in, apart from
// the backend and the execution, which follow the server's.
type policy struct {
	client.Policy
	grace, runTimeout, spread time.Duration
	backoff                   webhook.Backoff
}

// checkPolicy reads a policy as its author wrote it. Without a timing, it skips what depends on one.
func checkPolicy(written client.Policy, timing *schedule.Schedule, f *findings) *policy {
	p := &policy{Policy: written}
	p.Backend = choose(f, "backend", p.Backend, "", translate.Builtin, translate.AWS, translate.GCP, translate.Kubernetes)
	p.SinkExecution = choose(f, "sink_execution", p.SinkExecution, "", client.ExecutionLocal, client.ExecutionRemote, client.ExecutionHybrid)
	p.Overlap = choose(f, "overlap", p.Overlap, client.OverlapSkip, client.OverlapSkip, client.OverlapQueue, client.OverlapAllow)
	p.CatchUp = choose(f, "catch_up", p.CatchUp, client.CatchUpNone, client.CatchUpNone, client.CatchUpLatest, client.CatchUpAll)
	p.Completion = choose(f, "completion", p.Completion, client.CompletionResponse, client.CompletionResponse, client.CompletionCallback)

	defaultGrace, smallestGap, recurs := "5m", time.Duration(0), true
	if timing != nil {
		if _, once := timing.Once(); once {
			defaultGrace, recurs = "15m", false
		} else if p.Spread != "" {
			smallestGap, _ = timing.MinGap()
		}
	}
	p.grace = duration(f, "grace", &p.Grace, defaultGrace)
	p.runTimeout = wait(f, "run_timeout", &p.RunTimeout, "1h")
	switch p.spread = duration(f, "spread", &p.Spread, ""); {
	case smallestGap > 0 && p.spread > smallestGap:
		f.refuse(schedule.CodeOutOfRange, "spread", "%s is longer than the smallest gap between occurrences: use %s or less", p.Spread, smallestGap)
	case !recurs && p.spread > maxWait:
		f.refuse(schedule.CodeOutOfRange, "spread", "%s is over the limit: use 24h or less", p.Spread)
	}
	p.backoff = checkRetry(&p.Retry, f)
	return p
}

// withoutDefaults is the policy as it is stored, short because every tick reads and rewrites it.
func (p *policy) withoutDefaults() client.Policy {
	defaults, short := checkPolicy(client.Policy{}, nil, new(findings)), p.Policy
	unsetIf(&short.Overlap, defaults.Overlap)
	unsetIf(&short.CatchUp, defaults.CatchUp)
	unsetIf(&short.Grace, defaults.Grace)
	unsetIf(&short.Completion, defaults.Completion)
	unsetIf(&short.RunTimeout, defaults.RunTimeout)
	return short
}

func unsetIf[T ~string](field *T, value T) {
	if *field == value {
		*field = ""
	}
}

func checkRetry(r *client.Retry, f *findings) webhook.Backoff {
	b := webhook.DefaultBackoff()
	if r.Attempts != nil {
		if b.Attempts = *r.Attempts; b.Attempts < 1 || b.Attempts > maxAttempts {
			f.refuse(schedule.CodeOutOfRange, "retry.attempts", "use 1 to %d; 1 means that a failed attempt is not repeated", maxAttempts)
		}
	}
	shortest, longest := wait(f, "retry.min_backoff", &r.MinBackoff, ""), wait(f, "retry.max_backoff", &r.MaxBackoff, "")
	if shortest > 0 {
		b.Min, b.Max = shortest, max(b.Max, shortest)
	}
	if longest > 0 {
		b.Min, b.Max = min(b.Min, longest), longest
	}
	if longest > 0 && shortest > longest {
		f.refuse(schedule.CodeConflictingFields, "retry.min_backoff", "%s is longer than max_backoff: swap them, or shorten it", r.MinBackoff)
	}
	return b
}

// choose matches a word to one of the choices, in any case.
func choose[T ~string](f *findings, field string, word, unset T, choices ...T) T {
	trimmed := strings.TrimSpace(string(word))
	if trimmed == "" {
		return unset
	}
	for _, choice := range choices {
		if strings.EqualFold(trimmed, string(choice)) {
			return choice
		}
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	f.refuse(CodeInvalidValue, field, "%s is not one of %s", excerpt(trimmed), strings.Join(names, ", "))
	return unset
}

// duration reads a duration of zero or more, and leaves its tidied text in place.
func duration(f *findings, field string, text *string, unset string) time.Duration {
	if *text = strings.TrimSpace(*text); *text == "" {
		*text = unset
	}
	if *text == "" {
		return 0
	}
	d, err := schedule.ParseDuration(*text)
	switch {
	case strings.HasPrefix(*text, "-"):
		f.refuse(schedule.CodeOutOfRange, field, "%s is negative: use a duration such as 30s or 5m", excerpt(*text))
	case err != nil:
		f.refuse(schedule.CodeSyntax, field, "%v", err)
	default:
		return d
	}
	return 0
}

// wait reads a duration that, if it is set, is more than nothing and at most a day.
func wait(f *findings, field string, text *string, unset string) time.Duration {
	faults := len(*f)
	d := duration(f, field, text, unset)
	if *text != "" && len(*f) == faults && (d < time.Millisecond || d > maxWait) {
		f.refuse(schedule.CodeOutOfRange, field, "%s is out of range: use more than zero, and at most 24h", *text)
	}
	return d
}

// excerpt quotes the start of a user's text.
func excerpt(text string) string {
	return fmt.Sprintf("%.40q", text)
}

// offset is a schedule's place in its spread, the same in every process and version.
func (p *policy) offset(scheduleID string) time.Duration {
	if p.spread < time.Millisecond {
		return 0
	}
	hash := sha256.Sum256([]byte(scheduleID))
	return time.Duration(binary.BigEndian.Uint64(hash[:])%uint64(p.spread.Milliseconds())) * time.Millisecond
}
