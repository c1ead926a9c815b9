package client

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
)

// Invoke tells the gate that a time has come. It takes the invoke token. A 429
// is tried again when Retry-After says, under the same Idempotency-Key.
func (c *Client) Invoke(ctx context.Context, invocation Invocation) (Result, error) {
	return call[Result](ctx, c, request{method: http.MethodPost, path: "/v1/invocations", body: invocation, key: rand.Text()})
}

// InvokeBatch is [Client.Invoke] for up to 1,000 invocations. The results are in the same order.
func (c *Client) InvokeBatch(ctx context.Context, invocations []Invocation) ([]Result, error) {
	if len(invocations) == 0 {
		return nil, nil
	}
	type batch struct {
		Invocations []Invocation `json:"invocations"`
	}
	type results struct {
		Results []Result `json:"results"`
	}
	answer, err := call[results](ctx, c, request{method: http.MethodPost, path: "/v1/invocations", body: batch{invocations}, key: rand.Text()})
	if err != nil {
		return nil, err
	}
	if len(answer.Results) != len(invocations) {
		return nil, fmt.Errorf("%s answered %d invocations with %d results", c.base, len(invocations), len(answer.Results))
	}
	return answer.Results, nil
}

// Due returns up to limit invocations that a clock should send now. It takes
// the invoke token. A limit of zero leaves the number to the server.
func (c *Client) Due(ctx context.Context, limit int) (Due, error) {
	query := parameters(map[string]string{"limit": formatCount(limit)})
	return call[Due](ctx, c, request{method: http.MethodGet, path: "/v1/due", query: query})
}
