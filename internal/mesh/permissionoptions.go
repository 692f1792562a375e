package mesh

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/diag/spelling"
	"keyward/internal/option"
)

// This file reads the option "permissions", and refuses what Consul would. The structs have Consul's names.

var permissionsType = option.Convert(option.ListOf(option.PlainStruct((*permission).options)),
	func(_ option.Input, list []permission) (Permissions, bool) {
		return permissionsOf(gjson.Parse(encode(list))), true
	})

type permission struct {
	Action string
	HTTP   requestMatch
	JWT    jwtRequirement
}

func (p *permission) options() []option.Option {
	return []option.Option{
		{
			Name: "action", Value: option.Into(&p.Action, option.Text), Required: true, Choices: []string{Allow, Deny},
			Doc: "What becomes of a request that matches.",
		},
		{
			Name: "http", Value: option.Into(&p.HTTP, checked((*requestMatch).options, requestMatch.check)), Required: true,
			Doc: "The requests that match. They must have the path, every header and one of the methods.",
		},
		{
			Name: "jwt", Value: option.Into(&p.JWT, option.PlainStruct((*jwtRequirement).options)), IfNull: valueAdvice,
			Doc: "The JWT that a request must carry. It needs Consul 1.16.",
		},
	}
}

// checked reads a mapping, and then checks how its options go together.
func checked[T any](bind func(*T) []option.Option, check func(T, option.Input)) option.Type[T] {
	return option.Convert(option.Struct(bind), func(in option.Input, parsed option.Parsed[T]) (T, bool) {
		if !parsed.Invalid {
			check(parsed.Value, in)
		}
		return parsed.Value, true
	})
}

// valueAdvice is for an empty value that would make more requests match.
const valueAdvice = "give a value, or leave it out"

// regexType only warns, because Consul stores any text.
var regexType = option.Convert(option.Text, func(in option.Input, pattern string) (string, bool) {
	if _, err := regexp.Compile(pattern); err != nil {
		in.Problems.Warnf(in.At, "is no regular expression (%v), so a proxy will not apply these permissions", err)
	}
	return pattern, true
})

// textOption refuses an empty text and a null, either of which would make more requests match.
func textOption(name string, text *string, t option.Type[string], doc string) option.Option {
	return option.Option{Name: name, Value: option.Into(text, t), IfEmpty: valueAdvice, IfNull: valueAdvice, Doc: doc}
}

func countGiven(texts ...string) int {
	return len(slices.DeleteFunc(texts, func(text string) bool { return text == "" }))
}

type requestMatch struct {
	PathExact, PathPrefix, PathRegex string
	Methods                          []string
	Header                           []headerMatch
}

func (m *requestMatch) options() []option.Option {
	return []option.Option{
		textOption("path_exact", &m.PathExact, pathType, "The whole path, without the query."),
		textOption("path_prefix", &m.PathPrefix, pathType, "How the path starts."),
		textOption("path_regex", &m.PathRegex, regexType, "A regular expression for the whole path."),
		{
			Name: "methods", Value: option.Into(&m.Methods, option.ListOf(methodType)), IfNull: valueAdvice,
			Doc: "The methods, such as `GET`. If there are none, any will do.",
		},
		{
			Name: "header", Aliases: []string{"headers"}, IfNull: valueAdvice,
			Value: option.Into(&m.Header, option.ListOf(checked((*headerMatch).options, headerMatch.check))),
			Doc:   "The headers. Each has a name, and one of `present`, `exact`, `prefix`, `suffix`, `contains` and `regex`.",
		},
	}
}

func (m requestMatch) check(in option.Input) {
	switch paths := countGiven(m.PathExact, m.PathPrefix, m.PathRegex); {
	case paths > 1:
		in.Errorf("has more than one of path_exact, path_prefix and path_regex; write a permission for each")
	case paths+len(m.Methods)+len(m.Header) == 0:
		in.Errorf("needs a path, methods or a header; for every request, write path_prefix: /")
	case len(acl.Sorted(m.Methods)) < len(m.Methods):
		in.Problems.Errorf(in.At.To("methods"), "has a method twice; keep one")
	}
}

var pathType = option.Convert(option.Text, func(in option.Input, path string) (string, bool) {
	if !strings.HasPrefix(path, "/") {
		in.Errorf("must start with /")
		return "", false
	}
	return path, true
})

var httpMethods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "CONNECT", "OPTIONS", "TRACE"}

var methodType = option.Convert(option.Text, func(in option.Input, given string) (string, bool) {
	method := strings.ToUpper(given)
	if !slices.Contains(httpMethods, method) {
		in.Errorf("%q is no method that Consul takes%s", given, spelling.HintOrList(method, httpMethods))
		return "", false
	}
	return method, true
})

type headerMatch struct {
	Name                                   string
	Exact, Prefix, Suffix, Contains, Regex string
	Present, IgnoreCase, Invert            bool
}

func (m *headerMatch) options() []option.Option {
	return []option.Option{
		{
			Name: "name", Value: option.Into(&m.Name, option.Text), Required: true, IfEmpty: "name a header",
			Doc: "The name of the header.",
		},
		{Name: "present", Value: option.Into(&m.Present, option.Bool), Doc: "Whether any value will do."},
		textOption("exact", &m.Exact, option.Text, "The whole value."),
		textOption("prefix", &m.Prefix, option.Text, "How the value starts."),
		textOption("suffix", &m.Suffix, option.Text, "How the value ends."),
		textOption("contains", &m.Contains, option.Text, "A part of the value. It needs Consul 1.20.1."),
		textOption("regex", &m.Regex, regexType, "A regular expression for the whole value."),
		{
			Name: "ignore_case", Value: option.Into(&m.IgnoreCase, option.Bool),
			Doc: "Whether case makes no difference. It needs Consul 1.20.1.",
		},
		{Name: "invert", Value: option.Into(&m.Invert, option.Bool), Doc: "Whether the other requests match instead."},
	}
}

func (m headerMatch) check(in option.Input) {
	matchers := countGiven(m.Exact, m.Prefix, m.Suffix, m.Contains, m.Regex)
	if m.Present {
		matchers++
	}
	switch {
	case matchers != 1:
		in.Errorf("needs exactly one of present: true, exact, prefix, suffix, contains and regex; it has %d", matchers)
	case m.IgnoreCase && (m.Present || m.Regex != ""):
		in.Problems.Errorf(in.At.To("ignore_case"), "does not go with present or regex; leave it out")
	}
}

type jwtRequirement struct{ Providers []jwtProvider }

func (r *jwtRequirement) options() []option.Option {
	return []option.Option{{
		Name: "providers", Value: option.Into(&r.Providers, option.ListOf(option.PlainStruct((*jwtProvider).options))),
		IfNull: valueAdvice, Doc: "The providers, of which one must accept the JWT.",
	}}
}

type jwtProvider struct {
	Name         string
	VerifyClaims []claim
}

func (p *jwtProvider) options() []option.Option {
	return []option.Option{
		{
			Name: "name", Value: option.Into(&p.Name, option.Text), Required: true, IfEmpty: "name a provider",
			Doc: "The name of a `jwt-provider` config entry.",
		},
		{
			Name: "verify_claims", Value: option.Into(&p.VerifyClaims, option.ListOf(option.PlainStruct((*claim).options))),
			IfNull: valueAdvice, Doc: "The claims that the JWT must have.",
		},
	}
}

type claim struct {
	Path  []string
	Value string
}

func (c *claim) options() []option.Option {
	return []option.Option{
		{Name: "path", Value: option.Into(&c.Path, option.ListOf(option.Text)), Doc: "The keys that lead to the claim."},
		{Name: "value", Value: option.Into(&c.Value, option.Text), Doc: "Its value."},
	}
}
