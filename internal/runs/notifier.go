package runs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/cronbridge/cronbridge/idempotency"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/webhook"
)

const (
	noticePoll      = time.Second
	noticesPerBatch = 5000

	// The first notice of a kind goes at once. While the trouble lasts, each
	// pause before the next is four times as long.
	firstNoticePause   = 30 * time.Second
	longestNoticePause = 15 * time.Minute

	noticeLease    = webhook.Timeout + 15*time.Second // how long other replicas leave an attempt alone
	noticeLifetime = 24 * time.Hour                   // how long one notice is tried
)

// notice is the body of a webhook to the operator.
type notice struct {
	ID        string     `json:"id"`
	Kind      NoticeKind `json:"kind"`
	Namespace string     `json:"namespace"`
	Text      string     `json:"text"` // holds nothing that a user wrote, since a chat may render it
	digest
}

// sendNotices gathers what has been raised, and makes one attempt at each notice that is due.
func (s *Service) sendNotices(ctx context.Context) (time.Duration, error) {
	now, err := s.store.Now(ctx)
	if err != nil {
		return 0, err
	}
	if due, err := s.store.NoticesDue(ctx, now); err != nil || !due {
		return noticePoll, err
	}
	var claimed []store.NoticeChannel
	err = s.editChannels(ctx, func(ctx context.Context, tx *store.Tx, now store.Instant, channels map[string]*store.NoticeChannel) error {
		raised, err := tx.TakeNotices(ctx, noticesPerBatch)
		gather(channels, raised)
		claimed = nil
		for _, c := range channels {
			if s.claimNotice(c, now) {
				claimed = append(claimed, *c)
			}
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	failures := make([]error, len(claimed))
	var attempts sync.WaitGroup
	for i, c := range claimed { // a server that is stopping still waits for these replies
		attempts.Go(func() { failures[i] = s.attemptNotice(context.WithoutCancel(ctx), c) })
	}
	attempts.Wait()
	return noticePoll, errors.Join(failures...)
}

func (s *Service) editChannels(ctx context.Context, edit func(context.Context, *store.Tx, store.Instant, map[string]*store.NoticeChannel) error) error {
	var kinds []string
	for kind := range noticeWords() {
		kinds = append(kinds, string(kind))
	}
	return s.store.Update(ctx, func(ctx context.Context, tx *store.Tx) error {
		return tx.EditNoticeChannels(ctx, kinds, func(channels map[string]*store.NoticeChannel) error {
			now, err := tx.Now(ctx)
			if err != nil {
				return err
			}
			return edit(ctx, tx, now, channels)
		})
	})
}

// gather adds raised notices to their channels, so that what waits never grows.
func gather(channels map[string]*store.NoticeChannel, raised []store.RaisedNotice) {
	for kind, c := range channels {
		sum, _ := decode[digest](c.Gathered) // a damaged one starts afresh
		for _, r := range raised {
			if r.Kind == kind {
				d, _ := decode[digest](r.Digest)
				sum.merge(d)
			}
		}
		if c.Gathered = ""; sum.Count > 0 {
			c.Gathered = encode(sum)
		}
	}
}

// claimNotice reports whether a channel has a message to send now, and if so takes the attempt.
func (s *Service) claimNotice(c *store.NoticeChannel, now store.Instant) bool {
	if c.QuietUntil > now || c.Message == "" && c.Gathered == "" {
		return false
	}
	if c.Message == "" {
		s.composeNotice(c, now)
	}
	c.Attempts++
	c.QuietUntil = now.Add(noticeLease)
	return true
}

// composeNotice fixes a message, so that each attempt has the same id and body.
func (s *Service) composeNotice(c *store.NoticeChannel, now store.Instant) {
	n := notice{ID: idempotency.DerivedID(s.cfg.Namespace, "notice", rand.Text()), Kind: NoticeKind(c.Kind), Namespace: s.cfg.Namespace}
	n.digest, _ = decode[digest](c.Gathered) // gather has just written it
	words := noticeWords()[n.Kind]
	if n.Text = fmt.Sprintf("cronbridge: %d %s", n.Count, words[1]); n.Count == 1 {
		n.Text = "cronbridge: 1 " + words[0]
	}
	pause := firstNoticePause
	if now.Sub(c.QuietUntil) < longestNoticePause { // the same trouble, still going on
		pause = min(4*time.Duration(c.PauseMS)*time.Millisecond, longestNoticePause)
	}
	*c = store.NoticeChannel{Kind: c.Kind, MessageID: n.ID, Message: encode(n), ComposedAt: now, PauseMS: pause.Milliseconds()}
}

// attemptNotice sends a claimed message, and records the reply. Every failure is
// tried again, since even a 404 is likelier a mistake to be mended than an answer.
func (s *Service) attemptNotice(ctx context.Context, claimed store.NoticeChannel) error {
	reply := s.cfg.Sender.Post(ctx, webhook.Target{URL: s.cfg.NotifyURL}, claimed.MessageID, []byte(claimed.Message))
	sent := reply.Verdict == webhook.Succeeded
	if !sent {
		s.cfg.Log.Error("cannot send a notice, which is tried for 24 hours: check --notify-url",
			"kind", claimed.Kind, "attempt", claimed.Attempts, "error", withoutHost(reply.Message, s.cfg.NotifyURL))
	}
	return s.editChannels(ctx, func(_ context.Context, _ *store.Tx, now store.Instant, channels map[string]*store.NoticeChannel) error {
		switch c := channels[claimed.Kind]; {
		case c.MessageID != claimed.MessageID: // the lease ran out, and another replica has sent it
		case sent || now.Sub(c.ComposedAt) >= noticeLifetime:
			c.MessageID, c.Message, c.QuietUntil = "", "", now+store.Instant(c.PauseMS)
		default:
			backoff := webhook.DefaultBackoff()
			backoff.Attempts = int(c.Attempts) + 1
			wait, _ := backoff.After(int(c.Attempts))
			c.QuietUntil = now.Add(max(wait, reply.Wait))
		}
		return nil
	})
}

// withoutHost hides the one part of a URL that a reply's message may quote. Some receivers put their secret there.
func withoutHost(message, rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil || u.Hostname() == "" {
		return message
	}
	return strings.ReplaceAll(message, u.Hostname(), "[hidden]")
}
