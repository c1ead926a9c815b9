package aws

import (
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/smithy-go"

	"github.com/cronbridge/cronbridge/providers/internal/wire"
)

// explain words a failed call for the operator.
func (p *Provider) explain(action string, err error) error {
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		// The SDK's text quotes what the program printed, which may be a key.
		return wire.Failure(err, "the profile's credential_process gave no AWS credentials", "run it by hand to see why")
	}
	refusal, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return wire.Failure(err, fmt.Sprintf("AWS could not be asked (%v)", err),
			"check the network, and that the AWS SDK finds credentials, as through AWS_PROFILE or a role")
	}
	message, cure := refusal.ErrorMessage(), "this is tried again; if it lasts, see the AWS Health Dashboard"
	switch strings.TrimSuffix(refusal.ErrorCode(), "Exception") {
	case "InvalidSignature", "IncompleteSignature", "SignatureDoesNotMatch":
		// The message repeats the request's headers, and so its session token.
		message, cure = "the request's signature is wrong", "check the secret access key, and this machine's clock"
	case "UnrecognizedClient", "InvalidClientTokenId", "ExpiredToken":
		cure = "give cronbridge valid AWS credentials"
	case "AccessDenied":
		cure = "attach the stack's ServerPolicyArn to the identity that cronbridge runs as"
	case "ResourceNotFound":
		cure = fmt.Sprintf("deploy the stack that makes the schedule group %q, or correct --aws-group", p.config.Group)
	case "ServiceQuotaExceeded":
		cure = "raise the quota of schedules in Service Quotas, or delete some"
	case "Throttling":
		cure = "this is tried again; if it lasts, raise the request rate in Service Quotas"
	case "Validation":
		cure = "check the timing with cronbridge validate --backend aws"
		if strings.Contains(strings.ToLower(message), "role") {
			cure = "let --aws-role-arn trust scheduler.amazonaws.com for this group; a new role takes a minute to be known"
		}
	}
	return wire.Failure(err, fmt.Sprintf("AWS answered %s with %s (%s)", action, refusal.ErrorCode(), message), cure)
}
