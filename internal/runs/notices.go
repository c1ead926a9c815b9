package runs

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
)

// NoticeKind is a kind of trouble that the operator is told of. Each is grouped and paced apart.
type NoticeKind string

// The kinds of notice.
const (
	NoticeDisabled     NoticeKind = "disabled"
	NoticeFailed       NoticeKind = "failed"
	NoticeMissed       NoticeKind = "missed"
	NoticeRegistration NoticeKind = "registration_error"
)

// noticeWords gives, for each kind, what follows a count of one and any other count.
func noticeWords() map[NoticeKind][2]string {
	return map[NoticeKind][2]string{
		NoticeDisabled:     {"schedule was disabled", "schedules were disabled"},
		NoticeFailed:       {"run failed", "runs failed"},
		NoticeMissed:       {"occurrence was missed", "occurrences were missed"},
		NoticeRegistration: {"registration failed", "registrations failed"},
	}
}

// Incident is one case of trouble. Its message leaves the server, so it must hold no secret.
type Incident struct {
	ScheduleID string `json:"schedule_id,omitempty"`
	RunID      string `json:"run_id,omitempty"`
	Timer      string `json:"timer,omitempty"`
	Message    string `json:"message"`

	Count int64 `json:"-"` // how many it stands for, if more than one
}

// Notify tells the operator of some incidents, if the transaction commits.
// Without a URL for notices, it does nothing.
func (s *Service) Notify(ctx context.Context, tx *store.Tx, kind NoticeKind, incidents ...Incident) error {
	if s.cfg.NotifyURL == "" || len(incidents) == 0 {
		return nil
	}
	now, err := tx.Now(ctx)
	if err != nil {
		return err
	}
	d := digest{FirstAt: now.Time(), LastAt: now.Time()}
	for _, incident := range incidents {
		d.Count += max(incident.Count, 1)
		d.show(incident)
	}
	return tx.RaiseNotice(ctx, string(kind), encode(d))
}

// raiseNotices reports the trouble that a ledger has recorded.
func (l *ledger) raiseNotices(ctx context.Context) error {
	if l.service.cfg.NotifyURL == "" {
		return nil
	}
	incidents := map[NoticeKind][]Incident{}
	for _, e := range l.disabled {
		incidents[NoticeDisabled] = append(incidents[NoticeDisabled], Incident{ScheduleID: e.ID, Message: e.DisabledReason})
	}
	for _, e := range l.misplaced {
		incidents[NoticeRegistration] = append(incidents[NoticeRegistration], Incident{ScheduleID: e.ID, Message: e.PlacementError})
	}
	for _, run := range l.finished {
		incident := Incident{ScheduleID: run.ScheduleID, RunID: run.ID, Message: run.Message}
		switch {
		case run.State == client.RunFailed:
			incidents[NoticeFailed] = append(incidents[NoticeFailed], incident)
		case run.Reason == client.ReasonMissed || run.Reason == client.ReasonExpired:
			if d, _ := decode[detail](run.Detail); d.Missed != nil {
				incident.Count = d.Missed.Count
			}
			incidents[NoticeMissed] = append(incidents[NoticeMissed], incident)
		}
	}
	for kind, some := range incidents {
		if err := l.service.Notify(ctx, l.tx, kind, some...); err != nil {
			return err
		}
	}
	return nil
}

// digest sums up any number of incidents in a bounded size.
type digest struct {
	Count    int64      `json:"count"`
	FirstAt  time.Time  `json:"first_at"`
	LastAt   time.Time  `json:"last_at"`
	Examples []Incident `json:"examples"`
}

// show keeps an incident as an example, unless its schedule has one, so that one noisy schedule hides no other.
func (d *digest) show(incident Incident) {
	const maxExamples, maxCharacters = 20, 500
	if len(d.Examples) == maxExamples || slices.ContainsFunc(d.Examples, func(shown Incident) bool {
		return shown.ScheduleID == incident.ScheduleID && shown.Timer == incident.Timer
	}) {
		return
	}
	incident.Message = fmt.Sprintf("%.*s", maxCharacters, incident.Message)
	d.Examples = append(d.Examples, incident)
}

func (d *digest) merge(other digest) {
	if d.Count == 0 || other.FirstAt.Before(d.FirstAt) {
		d.FirstAt = other.FirstAt
	}
	if other.LastAt.After(d.LastAt) {
		d.LastAt = other.LastAt
	}
	d.Count += other.Count
	for _, example := range other.Examples {
		d.show(example)
	}
}
