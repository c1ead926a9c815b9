package servertest

import (
	"errors"
	"net/http"
	"testing"

	"github.com/cronbridge/cronbridge/internal/testenv"
)

var errUnavailable = errors.New("the server answered 503")

// steadyTransport sends a request again if a stall may have made it fail.
type steadyTransport struct {
	t    testing.TB
	next http.RoundTripper
}

func (s steadyTransport) RoundTrip(request *http.Request) (response *http.Response, err error) {
	if request.Body != nil {
		defer request.Body.Close() // each attempt sends a copy
	}
	err = testenv.DespiteStalls(s.t, func() (err error) {
		if response != nil {
			_ = response.Body.Close()
		}
		attempt := request.Clone(request.Context())
		if request.Body != nil {
			if attempt.Body, err = request.GetBody(); err != nil {
				return err
			}
		}
		response, err = s.next.RoundTrip(attempt) //nolint:bodyclose // by the next try, or else the caller
		if err == nil && response.StatusCode == http.StatusServiceUnavailable {
			return errUnavailable
		}
		return err
	})
	if errors.Is(err, errUnavailable) {
		return response, nil
	}
	return response, err
}
