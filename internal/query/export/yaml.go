package export

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"keyward/internal/option"
	"keyward/internal/option/document"
)

// This file writes elements as people would write them in YAML.

func encode(node *yaml.Node) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(node), encoder.Close())
	return text.String(), err
}

// plainFields returns the fields as a parser would give them.
func plainFields(element Element) (map[string]any, error) {
	text, err := json.Marshal(element.Fields)
	if err != nil {
		return nil, err
	}
	parsed, err := document.ParseJSON(text)
	fields, _ := parsed.(map[string]any)
	return fields, err
}

// elementNode has the fields in the order of their options.
func elementNode(element Element, options []option.Option) (*yaml.Node, error) {
	fields, err := plainFields(element)
	if err != nil {
		return nil, fmt.Errorf("cannot write a %s: %w", element.Kind, err)
	}
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, o := range options {
		if value, isSet := fields[o.Name]; isSet {
			node.Content = append(node.Content, textNode(o.Name), valueNode(value))
		}
	}
	return node, nil
}

func valueNode(value any) *yaml.Node {
	switch v := value.(type) {
	case string:
		return textNode(v)
	case []any:
		return listNode(v)
	case map[string]any:
		return mappingNode(v)
	}
	return scalarNode(value)
}

// listNode puts a list of names on one line, and otherwise each element.
func listNode(list []any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, element := range list {
		child := valueNode(element)
		if child.Kind == yaml.MappingNode {
			child.Style = yaml.FlowStyle
		}
		if child.Kind == yaml.MappingNode || child.Style == yaml.LiteralStyle {
			node.Style = 0
		}
		node.Content = append(node.Content, child)
	}
	return node
}

// lastKeys follow the key that names a rule's resource, or an identity.
var lastKeys = []string{"policy", "intentions", "match", "datacenter", "datacenters"}

func mappingNode(mapping map[string]any) *yaml.Node {
	keys := slices.SortedFunc(maps.Keys(mapping), func(a, b string) int {
		return cmp.Or(slices.Index(lastKeys, a)-slices.Index(lastKeys, b), strings.Compare(a, b))
	})
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range keys {
		node.Content = append(node.Content, textNode(key), valueNode(mapping[key]))
	}
	return node
}

func scalarNode(value any) *yaml.Node {
	if value == nil {
		value = "null"
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}
}

var (
	// plainText is read as text by every version of YAML.
	plainText = regexp.MustCompile(`^[A-Za-z][\w./-]*( [\w./-]+)*$`)
	yamlWord  = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
	blockText = regexp.MustCompile(`^[!-~][ -~]*(\n[ -~]*)+$`)
)

func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Style: yaml.DoubleQuotedStyle}
	switch {
	case plainText.MatchString(text) && !yamlWord.MatchString(text):
		node.Style = 0
	case blockText.MatchString(text):
		node.Style = yaml.LiteralStyle
	}
	if document.LooksTemplated(text) {
		node.Tag = "!unsafe"
	}
	return node
}
