package main

import (
	"fmt"
	"os"
	"strings"
	"unicode"
)

// The variables that hold secrets. They have no flags, since any user can read a command line.
const (
	apiTokenVariable      = "CRONBRIDGE_API_TOKEN"
	invokeTokenVariable   = "CRONBRIDGE_INVOKE_TOKEN"
	webhookSecretVariable = "CRONBRIDGE_WEBHOOK_SECRET"
)

// secretList reads a comma-separated list from a variable, or from the file that
// its _FILE form names. It returns nil if neither is set.
func secretList(variable string) ([]string, error) {
	text, path := os.Getenv(variable), os.Getenv(variable+"_FILE")
	if path == "" {
		return splitSecrets(text), nil
	}
	if text != "" {
		return nil, fmt.Errorf("both %[1]s and %[1]s_FILE are set: unset one", variable)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s_FILE: %w", variable, err)
	}
	list := splitSecrets(string(content))
	if list == nil {
		return nil, fmt.Errorf("%s_FILE names an empty file: put the secret in %s", variable, path)
	}
	return list, nil
}

// splitSecrets also splits at line ends, and drops an editor's byte-order mark.
func splitSecrets(text string) []string {
	list := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '\uFEFF' || unicode.IsSpace(r) })
	if len(list) == 0 {
		return nil
	}
	return list
}
