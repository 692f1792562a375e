package export

import (
	"go.yaml.in/yaml/v3"

	"keyward/internal/acl"
	"keyward/internal/diag/redact"
	"keyward/internal/option"
)

// One returns an existing object as YAML, as it would stand in a list of an estate file. It has no secret.
func One(existing *acl.Estate, o acl.Object) (string, error) {
	e := newExporter(existing, false, &redact.Secrets{}, Options{})
	if token, isToken := o.(*acl.Token); isToken {
		e.tokensByName = acl.ByName([]*acl.Token{token})
	}
	e.add(o)
	options := append(acl.Options(acl.New(o.Kind()), nil), option.Option{Name: "rules"}, option.Option{Name: "verbatim"})
	return encodeOne(e.elements[len(e.elements)-1], options)
}

func encodeOne(element Element, options []option.Option) (string, error) {
	node, err := elementNode(element, options)
	if err != nil {
		return "", err
	}
	return encode(&yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{node}})
}
