package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Write writes sets as YAML documents, from which [Read] gets the same
// schedules, with the same values in their payloads.
func Write(w io.Writer, sets []Set) error {
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	for _, set := range sets {
		var text bytes.Buffer
		asJSON := json.NewEncoder(&text)
		asJSON.SetEscapeHTML(false)
		if err := asJSON.Encode(set); err != nil {
			return fmt.Errorf("encode the schedules: %w", err)
		}
		tree, err := newJSONTree(text.Bytes(), payloadDepth).next(0)
		if err != nil {
			return err
		}
		tidy(tree)
		if err := encoder.Encode(tree); err != nil {
			return err
		}
	}
	return encoder.Close()
}

var (
	// Text that every version of YAML reads as text without quotes, unless it is a keyword.
	word    = regexp.MustCompile(`^[A-Za-z]([\w./:-]*\w)?$`)
	keyword = regexp.MustCompile(`^(?i:null|true|false|yes|no|on|off|y|n)$`)
)

// tidy makes a tree that came from JSON read like YAML.
func tidy(node *yaml.Node) {
	if node.Tag == jsonTag {
		unfold(node)
	}
	if node.Style == yaml.DoubleQuotedStyle && word.MatchString(node.Value) && !keyword.MatchString(node.Value) {
		node.Style = 0
	}
	isCollection := func(item *yaml.Node) bool { return item.Kind != yaml.ScalarNode }
	if node.Kind == yaml.SequenceNode && !slices.ContainsFunc(node.Content, isCollection) {
		node.Style = yaml.FlowStyle
	}
	for _, child := range node.Content {
		tidy(child)
	}
}

// unfold turns a payload's JSON text into YAML, unless it would not come back
// the same: YAML cannot keep a repeated key, or half a surrogate pair,
// which decodes to U+FFFD.
func unfold(payload *yaml.Node) {
	tree, err := newJSONTree([]byte(payload.Value), 0).next(0)
	if err != nil {
		return
	}
	d := decoder{budget: maxBytes}
	if again, err := d.payload(tree); err == nil && !bytes.ContainsRune(again, utf8.RuneError) {
		*payload = *tree
	}
}
