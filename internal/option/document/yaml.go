package document

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"keyward/internal/diag"
)

var yamlLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

func yamlTree(text []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var root *yaml.Node
	for {
		var next yaml.Node
		err := decoder.Decode(&next)
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, withNoBreakSpace(yamlError(err, text), text)
		case next.Content[0].Kind == yaml.ScalarNode && next.Content[0].ShortTag() == nullTag:
		case root != nil:
			return nil, errorAtNode(&next, "a second YAML document starts here; join the two")
		default:
			root = next.Content[0]
		}
	}
}

// yamlError puts the parser's error into words that name the usual cause.
// The parser gives its line and its reason only as text.
func yamlError(err error, text []byte) error {
	at := diag.Place{Line: 1, Column: 1}
	if match := yamlLine.FindStringSubmatch(err.Error()); match != nil && match[1] != "" {
		at.Line, _ = strconv.Atoi(match[1])
	}
	cause := yamlLine.ReplaceAllString(err.Error(), "")
	message := "not valid YAML or JSON: " + cause
	switch {
	case strings.Contains(cause, "did not find expected key"), strings.Contains(cause, "expected '-'"):
		at.Line = max(at.Line, firstBadLine(text, err))
		message += "; check the indentation"
	case strings.Contains(cause, "unknown anchor"):
		at.Line = max(at.Line, firstBadLine(text, err))
		message = `not valid YAML: an alias refers to no anchor; quote a value that starts with "*"`
	case strings.Contains(cause, "expected alphabetic or numeric character"):
		message = `not valid YAML: quote a value that starts with "*" or "&", as in source: "*"`
	case strings.Contains(cause, "max depth"):
		return overLimit{diag.Problem{At: at, Message: diag.Plain(tooDeep)}}
	case strings.Contains(cause, "cannot start any token"):
		message += "; indent with spaces, not tabs, and quote text that starts with a symbol"
	}
	return diag.Problem{At: at, Message: diag.Plain(message)}
}

// firstBadLine finds the line that causes an error, because the parser only names the line where
// the broken block starts. It returns 0 for a file that is too large to parse several times.
func firstBadLine(text []byte, cause error) int {
	if len(text) > 1<<20 {
		return 0
	}
	lines := bytes.SplitAfter(text, []byte("\n"))
	return sort.Search(len(lines), func(n int) bool {
		err := yaml.Unmarshal(bytes.Join(lines[:n], nil), new(yaml.Node))
		return err != nil && err.Error() == cause.Error()
	})
}

func errorAtNode(node *yaml.Node, message string) error {
	return diag.Problem{At: diag.Place{Line: node.Line, Column: node.Column}, Message: diag.Plain(message)}
}

func parseYAML(text []byte) (any, error) {
	root, err := yamlTree(text)
	if root == nil {
		return nil, err
	}
	c := converter{anchors: map[*yaml.Node]*anchored{}}
	return c.value(root, 0)
}

// converter turns YAML nodes into values. An alias shares its anchor's value, so
// nothing is expanded; only its cost is counted again.
type converter struct {
	anchors map[*yaml.Node]*anchored
	// size is that of all values so far, and deepest the nesting that the current anchor reaches.
	size, deepest int
}

type anchored struct {
	value        any
	size, height int
}

// NodeCost makes many small values count about as much as they would in a file.
const NodeCost = 8

func (c *converter) value(node *yaml.Node, depth int) (any, error) {
	if node.Kind == yaml.AliasNode {
		target := c.anchors[node.Alias]
		if target == nil {
			return nil, errorAtNode(node, "this alias refers to itself, or to a key; write the value out")
		}
		return target.value, c.charge(node, target.size, depth+target.height)
	}
	size, deepest := c.size, c.deepest
	c.deepest = depth
	value, err := c.plain(node, depth)
	if node.Anchor != "" {
		c.anchors[node] = &anchored{value, c.size - size, c.deepest - depth}
	}
	c.deepest = max(c.deepest, deepest)
	return value, err
}

func (c *converter) charge(node *yaml.Node, size, depth int) error {
	c.size += size
	c.deepest = max(c.deepest, depth)
	switch {
	case depth > MaxDepth:
		return overLimit{errorAtNode(node, tooDeep)}
	case c.size > MaxBytes:
		return overLimit{errorAtNode(node, "with its aliases expanded, the document is "+tooLarge)}
	}
	return nil
}

func (c *converter) plain(node *yaml.Node, depth int) (any, error) {
	if node.Kind != yaml.ScalarNode {
		depth++
	}
	if err := c.charge(node, NodeCost+len(node.Value), depth); err != nil {
		return nil, err
	}
	isTagged := node.Style&yaml.TaggedStyle != 0 && node.Tag != unsafeTag
	switch {
	case node.Kind == yaml.ScalarNode:
		return scalarValue(node)
	case node.Kind == yaml.MappingNode && (!isTagged || node.ShortTag() == "!!map"):
		return c.mapping(node, depth)
	case node.Kind == yaml.SequenceNode && (!isTagged || node.ShortTag() == "!!seq"):
		return c.list(node, depth)
	}
	return nil, tagError(node)
}

func (c *converter) list(node *yaml.Node, depth int) (any, error) {
	list := make([]any, len(node.Content))
	for i, element := range node.Content {
		var err error
		if list[i], err = c.value(element, depth); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (c *converter) mapping(node *yaml.Node, depth int) (any, error) {
	mapping := make(map[string]any, len(node.Content)/2)
	var bases []any
	hasMerge := false
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, isMerge, err := keyText(node.Content[i])
		if err != nil {
			return nil, err
		}
		if isMerge && hasMerge {
			return nil, errorAtNode(node.Content[i], "<< appears twice in one mapping; "+
				"write <<: [*a, *b], in which the first wins")
		}
		if _, repeated := mapping[key]; repeated && !isMerge {
			return nil, errorAtNode(node.Content[i], repeatedKey(key))
		}
		hasMerge = hasMerge || isMerge
		c.size += len(key)
		value, err := c.value(node.Content[i+1], depth)
		if err != nil {
			return nil, err
		}
		if !isMerge {
			mapping[key] = value
		} else if list, ok := value.([]any); ok {
			bases = list
		} else {
			bases = []any{value}
		}
	}
	for _, base := range bases {
		fields, ok := base.(map[string]any)
		if !ok {
			return nil, errorAtNode(node, "<< takes a mapping or a list of mappings")
		}
		for key, value := range fields {
			if _, own := mapping[key]; !own {
				mapping[key] = value
			}
		}
	}
	return mapping, nil
}
