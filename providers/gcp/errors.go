package gcp

import (
	"fmt"
	"time"

	"github.com/googleapis/gax-go/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cronbridge/cronbridge/providers/internal/wire"
)

const credentialsCure = "run cronbridge as a service account, or set GOOGLE_APPLICATION_CREDENTIALS"

// explain words a failed call for the operator.
func explain(method string, err error) error {
	refusal := status.Convert(err)
	cure := "this is tried again; if it lasts, check the network and Google Cloud's status page"
	switch refusal.Code() {
	case codes.Unauthenticated:
		cure = credentialsCure
	case codes.PermissionDenied:
		cure = "run deploy/gcp/setup.sh, which enables the API, grants the role, and lets cronbridge act as --gcp-service-account"
	case codes.NotFound:
		cure = "check --gcp-project, --gcp-location and --gcp-service-account"
	case codes.ResourceExhausted:
		cure = "this is tried again; if it lasts, raise Cloud Scheduler's quota of jobs or requests"
	case codes.InvalidArgument, codes.FailedPrecondition:
		cure = "check --gcp-location, that --gcp-service-account is in --gcp-project, and the timing with cronbridge validate --backend gcp"
	default:
	}
	return wire.Failure(err, fmt.Sprintf("Cloud Scheduler's %s failed with %s (%s)", method, refusal.Code(), refusal.Message()), cure)
}

// retryBriefly replaces the client's own policy, which retries an outage until
// the deadline and then reports only the deadline. It also retries Aborted, the
// answer to a change that closely follows another to the same job.
func retryBriefly() gax.CallOption {
	return gax.WithRetry(func() gax.Retryer { return new(briefRetryer) })
}

type briefRetryer struct{ failures int }

func (r *briefRetryer) Retry(err error) (time.Duration, bool) {
	r.failures++
	switch status.Code(err) {
	case codes.Aborted:
		return 250 * time.Millisecond << r.failures, r.failures <= 4
	case codes.Unavailable:
		return 100 * time.Millisecond, r.failures <= 1
	default:
		return 0, false
	}
}
