package modules

import (
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/ansible"
	"keyward/internal/rules"
)

var levels = []string{"read", "list", "write"}

// subjectOptions say what a question is about. It takes exactly one of them.
var subjectOptions = func() (options []ansible.Option) {
	var unnamed []string
	for _, resource := range access.Resources {
		word := string(resource)
		if !access.IsNamed(resource) {
			unnamed = append(unnamed, word)
			continue
		}
		options = append(options,
			ansible.Option{Name: word, Literal: true, Doc: "One " + word + ", by name."},
			ansible.Option{Name: word + "_prefix", Literal: true, Doc: "Every " + word + " whose name starts so."})
	}
	return append(options, ansible.Option{Name: "resource", Choices: unnamed, Doc: "A resource that has no names."})
}()

var expectOption = ansible.Option{
	Name: "expect", Type: ansible.List, Elements: ansible.Dict,
	Doc: "Assertions about access. One over a prefix holds for every name under it. A miss, or an unknown answer, fails the task.",
	Options: append([]ansible.Option{
		{Name: "token", IfEmpty: "name a token", Doc: "A token's name, description or accessor."},
		{Name: "only", Type: ansible.List, IfEmpty: "name a token", Doc: "In place of `token`, with `can`: no token but these has the access."},
		{Name: "can", Choices: levels, Doc: "The access that it must have."},
		{Name: "cannot", Choices: levels, Doc: "The access that it must not have."},
	}, subjectOptions...),
}

// question reads a subject, with the level under the given option.
func (r reader) question(v ansible.Values, levelOption string) access.Question {
	var words []string
	for _, option := range subjectOptions {
		if v.Has(option.Name) {
			words = append(words, option.Name)
		}
	}
	if len(words) != 1 {
		if !v.Faulty {
			r.Addf(v.At, "needs exactly one subject, such as key, key_prefix, service or resource; it has %d", len(words))
		}
		return access.Question{}
	}
	word, prefix := strings.CutSuffix(words[0], "_prefix")
	q := access.Question{Resource: rules.Resource(word), Region: access.Region{Name: v.String(words[0]), Prefix: prefix}, Level: rules.Level(v.String(levelOption))}
	if word == "resource" {
		q.Resource, q.Name = rules.Resource(q.Name), ""
	}
	if q.Level != "" && !slices.Contains(access.Levels(q.Resource), q.Level) {
		r.Addf(v.At.To(levelOption), `"list" applies only to keys; use "read"`)
	}
	if q.Resource == rules.Key && strings.HasPrefix(q.Name, "/") {
		r.Warnf(v.At.To(words[0]), "%s", rules.LeadingSlash)
	}
	if access.IsNamed(q.Resource) && !prefix && (q.Name == "" || strings.HasSuffix(q.Name, "/")) {
		r.Warnf(v.At.To(word), "asks about that one name only; for every name under it, write %s_prefix", word)
	}
	return q
}

func (r reader) expectation(v ansible.Values) access.Expectation {
	e := access.Expectation{At: v.At, Token: v.String("token"), Only: v.Strings("only"), Cannot: v.Has("cannot")}
	switch {
	case v.Faulty:
	case v.Has("token") == v.Has("only"):
		r.Addf(v.At, "needs token or only, and not both")
	case v.Has("can") == e.Cannot:
		r.Addf(v.At, "needs can or cannot, and not both")
	case v.Has("only") && e.Cannot:
		r.Addf(v.At.To("only"), "goes with can; for a token that cannot, use token")
	}
	e.Question = r.question(v, map[bool]string{false: "can", true: "cannot"}[e.Cannot])
	return e
}
