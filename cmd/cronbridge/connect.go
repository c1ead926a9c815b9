package main

import (
	"fmt"

	"github.com/cronbridge/cronbridge/client"
)

// serverFlags is embedded in each command that calls a server.
type serverFlags struct {
	URL string `default:"http://127.0.0.1:8080" placeholder:"URL" help:"The server. By default, http://127.0.0.1:8080."`
}

// connect returns a client that holds the API token.
func (f *serverFlags) connect(options ...client.Option) (*client.Client, error) {
	return f.connectWith(apiTokenVariable, options...)
}

// connectWith returns a client that holds the token in a variable: the first, if it lists several.
func (f *serverFlags) connectWith(variable string, options ...client.Option) (*client.Client, error) {
	tokens, err := secretList(variable)
	if err != nil {
		return nil, err
	}
	if tokens == nil {
		return nil, missingSecret(variable)
	}
	api, err := client.New(f.URL, tokens[0], options...)
	if err != nil {
		return nil, fmt.Errorf("--url or CRONBRIDGE_URL: %w", err)
	}
	return api, nil
}

func missingSecret(variable string) error {
	return fmt.Errorf("set %[1]s or %[1]s_FILE: a server on SQLite keeps the secrets that it made beside its database, by default in cronbridge.db.secrets", variable)
}
