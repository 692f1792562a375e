package document

import (
	"bytes"
	"encoding/json"
	"sync"

	"go.yaml.in/yaml/v3"
)

// Locator finds positions in a document. It costs nothing until it is asked.
type Locator struct {
	root  func() *yaml.Node
	lines func() [][]byte
}

// NewLocator takes YAML or JSON text.
func NewLocator(text []byte) Locator {
	return Locator{
		root: sync.OnceValue(func() *yaml.Node {
			if json.Valid(text) {
				text = bytes.ReplaceAll(text, []byte("\t"), []byte(" ")) // YAML forbids tabs as indentation
			}
			root, _ := yamlTree(text)
			return root
		}),
		lines: sync.OnceValue(func() [][]byte { return bytes.Split(text, []byte("\n")) }),
	}
}

// Find returns the position of a path of keys (string) and indexes (int), or of as much
// of the path as exists. When the path ends at a block of text, line and column count into it.
func (l Locator) Find(path []any, line, column int) (int, int) {
	node, at := l.root(), l.root()
	if node == nil {
		return 1, 1
	}
	for _, step := range path {
		if node.Kind == yaml.AliasNode {
			node = node.Alias
		}
		key, value := child(node, step)
		if value == nil {
			break
		}
		at, node = key, value
	}
	if line > 0 && node.Style == yaml.LiteralStyle {
		return node.Line + line, l.indentAfter(node.Line) + column
	}
	return at.Line, at.Column
}

// indentAfter is the indentation of the first line with text after the given one.
func (l Locator) indentAfter(line int) int {
	for _, text := range l.lines()[min(line, len(l.lines())):] {
		if len(bytes.TrimSpace(text)) > 0 {
			return len(text) - len(bytes.TrimLeft(text, " "))
		}
	}
	return 0
}

func child(node *yaml.Node, step any) (key, value *yaml.Node) {
	if index, ok := step.(int); ok && node.Kind == yaml.SequenceNode && index < len(node.Content) {
		return node.Content[index], node.Content[index]
	}
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == step {
			return node.Content[i], node.Content[i+1]
		}
	}
	return nil, nil
}
