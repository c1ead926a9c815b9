package api

import (
	"bytes"
	"context"
	"net/http"

	"github.com/cronbridge/cronbridge/idempotency"
	"github.com/cronbridge/cronbridge/internal/runs"
)

// result is a handler's answer, before it is encoded.
type result[T any] struct {
	status     int
	body       T
	replayable bool
}

// encodedAnswer is an answer that may have been given before.
type encodedAnswer struct {
	Status      int
	ContentType string `header:"Content-Type"`
	Replayed    string `header:"Idempotent-Replayed" doc:"true if this answer was first given to an earlier request."`
	Body        []byte
}

// once does work for the first request with an Idempotency-Key, and gives its answer to the repeats.
func once[T any](ctx context.Context, s *server, r *http.Request, keyHeader string, body []byte, work func(nonce string) (result[T], error)) (*encodedAnswer, error) {
	key, err := idempotency.ParseKey(keyHeader)
	if err != nil {
		return nil, runs.RefuseField(runs.CodeInvalidValue, idempotency.Header, "%v", err)
	}
	var fingerprint string
	if key != "" {
		fingerprint = idempotency.Fingerprint(r.Method, r.URL.Path, body)
	}
	given, replayed, err := idempotency.Do(ctx, s.Store.Keys(), key, fingerprint, func(nonce string) (idempotency.Answer, bool, error) {
		res, err := work(nonce)
		if err != nil {
			return idempotency.Answer{}, false, err
		}
		var encoded bytes.Buffer
		err = writeJSON(&encoded, res.body)
		return idempotency.Answer{Status: res.status, Body: encoded.Bytes()}, res.replayable, err
	})
	if err != nil {
		return nil, err
	}
	answer := &encodedAnswer{Status: given.Status, ContentType: "application/json", Body: given.Body}
	if replayed {
		answer.Replayed = "true"
	}
	return answer, nil
}
