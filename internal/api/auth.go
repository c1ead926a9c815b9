package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/runs"
)

// access says who may call a route.
type access string

const (
	apiToken    access = "api_token"
	invokeToken access = "invoke_token"
	eitherToken access = "either_token"
	anyone      access = "anyone"
)

// accessKey is where an operation's metadata keeps the access that authenticate enforces.
const accessKey = "access"

func (s *server) secure(op *huma.Operation, o operation) {
	if o.access == "" {
		o.access = apiToken
	}
	if o.access == eitherToken {
		op.Security = []map[string][]string{{string(invokeToken): {}}, {string(apiToken): {}}}
	} else if o.access != anyone {
		op.Security = []map[string][]string{{string(o.access): {}}}
	}
	if o.checksSelf {
		o.access = anyone
	}
	op.Metadata = map[string]any{accessKey: o.access}
}

// authenticate runs before a request's parameters or body are looked at. A route
// that says nothing of its access needs the API token.
func (s *server) authenticate(ctx huma.Context, next func(huma.Context)) {
	var err error
	switch authorization := ctx.Header("Authorization"); ctx.Operation().Metadata[accessKey] {
	case anyone:
	case eitherToken:
		err = slices.Concat(s.invokeTokens, s.apiTokens).require(authorization, "CRONBRIDGE_INVOKE_TOKEN")
	default:
		err = s.apiTokens.require(authorization, "CRONBRIDGE_API_TOKEN")
	}
	if err != nil {
		s.writeError(err, humaecho.UnwrapV4(ctx))
		return
	}
	next(ctx)
}

// tokens are kept as hashes, so that comparing them shows nothing of their length.
type tokens [][sha256.Size]byte

func newTokens(list []string) tokens {
	hashes := make(tokens, len(list))
	for i, token := range list {
		hashes[i] = sha256.Sum256([]byte(token))
	}
	return hashes
}

// require refuses an Authorization header that does not bear one of the tokens.
func (ts tokens) require(authorization, variable string) error {
	offered, matches := sha256.Sum256([]byte(bearer(authorization))), 0
	for _, token := range ts {
		matches |= subtle.ConstantTimeCompare(offered[:], token[:])
	}
	if matches == 0 {
		return runs.Refuse(client.CodeUnauthorized, `the token is missing or wrong: send "Authorization: Bearer" with the server's %s`, variable)
	}
	return nil
}

// bearer returns the token in an Authorization header, or "".
func bearer(authorization string) string {
	scheme, token, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
