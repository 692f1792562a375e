package document

import (
	"bytes"
	"cmp"
	"encoding/json"
	"sync"

	"go.yaml.in/yaml/v3"

	"keyward/internal/diag"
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

// Find returns the position of a place in the document. If its path does not exist, that is the
// position of as much of it as does. If the path ends at a block of text, the place's own line
// and column count into that block.
func (l Locator) Find(place diag.Place) (line, column int) {
	start, node := l.follow(place.Path)
	switch {
	case node == nil:
		return 1, 1
	case place.Line > 0 && node.Style&yaml.LiteralStyle != 0:
		return node.Line + place.Line, l.indentAfter(node.Line) + place.Column
	}
	return start.Line, start.Column
}

// IsUnsafe reports whether the value at a path, or a list or mapping around it, has the tag !unsafe,
// by which Ansible's users mark braces that are meant.
func (l Locator) IsUnsafe(path diag.Path) bool {
	for length := range len(path) + 1 {
		if _, node := l.follow(path[:length]); node != nil && cmp.Or(node.Alias, node).Tag == unsafeTag {
			return true
		}
	}
	return false
}

// follow returns the last value that a path reaches, with its key if it has one.
func (l Locator) follow(path diag.Path) (start, node *yaml.Node) {
	node = l.root()
	if node == nil {
		return nil, nil
	}
	start = node
	for _, step := range path {
		key, value := child(cmp.Or(node.Alias, node), step)
		if value == nil {
			break
		}
		start, node = key, value
	}
	return start, node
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
	if hidden, ok := step.(diag.HiddenKey); ok {
		step = string(hidden)
	}
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == step {
			return node.Content[i], node.Content[i+1]
		}
	}
	return nil, nil
}
