package schema

import (
	"cmp"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/access/calls"
	"keyward/internal/access/expect"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/mesh"
	"keyward/internal/option"
	"keyward/internal/query"
)

// WhoCanOption declares the option "who_can".
func WhoCanOption(q *query.Query) option.Option {
	options := func(a *QuestionArgs) []option.Option {
		options := a.Options()
		options[0].Choices = append(options[0].Choices, Connect)
		options[0].Doc += " `connect` goes with `service`."
		return options
	}
	read := func(in option.Input, parsed option.Parsed[QuestionArgs]) (asked query.Query, ok bool) {
		if parsed.Value.level == Connect {
			return query.Query{WhoCanConnect: parsed.Value.destination(in, parsed.Origin)}, true
		}
		return query.Query{WhoCan: new(parsed.Value.Question(in, parsed.Origin))}, true
	}
	store := func(asked query.Query) { q.WhoCan, q.WhoCanConnect = asked.WhoCan, asked.WhoCanConnect }
	return option.Option{
		Name: "who_can", Value: option.Call(store, option.Convert(option.Struct(options), read)),
		Doc: "Finds the tokens that have an access. For a prefix, access to one name under it is enough.",
	}
}

// ExpectOption declares the option "expect".
func ExpectOption(ofAccess *[]expect.Expectation, ofConnections *[]mesh.Assertion) option.Option {
	type either struct {
		ofAccess     expect.Expectation
		ofConnection *mesh.Assertion
	}
	read := func(in option.Input, parsed option.Parsed[expectArgs]) (either, bool) {
		if parsed.Value.connection != (connectionArgs{}) {
			return either{ofConnection: readAssertion(in, parsed)}, true
		}
		return either{ofAccess: readExpectation(in, parsed)}, true
	}
	store := func(list []either) {
		for _, e := range list {
			if e.ofConnection != nil {
				*ofConnections = append(*ofConnections, *e.ofConnection)
			} else {
				*ofAccess = append(*ofAccess, e.ofAccess)
			}
		}
	}
	return option.Option{
		Name: "expect", Value: option.Call(store, option.ListOf(option.Convert(option.Struct((*expectArgs).options), read))),
		Doc: "Assertions about access, and about connections. " +
			"An assertion about a prefix must hold for every name under it. " +
			"The task fails if one does not hold, or if its answer is unknown.",
	}
}

// StrictOption declares the option "strict".
func StrictOption(strict *bool) option.Option {
	return option.Option{
		Name: "strict", Value: option.Into(strict, option.Bool), Default: false,
		Doc: "Whether an indirect way fails an assertion, and does not only draw a warning. For a `cannot`, that is " +
			"the token being an administrator, or for `anonymous` the agent's default token. " +
			"For an `only`, it is any administrator, login, issuer or request without a token.",
	}
}

// QuestionArgs ask about one access.
type QuestionArgs struct {
	level      rules.Level
	askedNames askedNames
}

// Options binds the arguments.
func (a *QuestionArgs) Options() []option.Option {
	level := levelOption("access", &a.level, "The access to ask about.")
	level.Required = true
	return append([]option.Option{level}, a.askedNames.options()...)
}

// Question returns what the arguments ask, and reports what is wrong with that.
func (a *QuestionArgs) Question(in option.Input, source option.Origin) access.Question {
	return a.askedNames.question(in, source, "access", a.level, diag.Warning)
}

type expectArgs struct {
	token, role         string
	only                []string
	can, cannot         rules.Level
	askedNames          askedNames
	canCall, cannotCall *calls.Call
	call                CallArgs
	connection          connectionArgs
}

func (a *expectArgs) options() []option.Option {
	return slices.Concat([]option.Option{
		{
			Name: "token", Value: option.Into(&a.token, option.Text), IfEmpty: "name a token",
			Doc: "The name, description or accessor of a token, or `tokenless` for requests without one.",
		},
		{
			Name: "role", Value: option.Into(&a.role, option.Text), IfEmpty: "name a role",
			Doc: "Makes the assertion about a token that has this role and nothing else. It takes the place of `token`.",
		},
		{
			Name: "only", Value: option.Into(&a.only, option.ListOf(option.Text)), IfEmpty: "name a token",
			Doc: "Asserts that no token except these has the access in `can`. It takes the place of `token`. " +
				"`login:NAME` stands for all logins to an auth method, and `issuer:NAME` for all tokens of an issuer.",
		},
		levelOption("can", &a.can, "The access that the token must have."),
		levelOption("cannot", &a.cannot, "The access that the token must not have."),
		{
			Name: "can_call", Value: option.Into(&a.canCall, CallType),
			Doc: "A call, such as `GET /v1/health/service/db`, that must work in full. It takes the place of `can`.",
		},
		{
			Name: "cannot_call", Value: option.Into(&a.cannotCall, CallType),
			Doc: "A call that must be refused, or give no row. It takes the place of `cannot`.",
		},
	}, a.call.Options(), a.askedNames.options(), a.connection.options())
}

func readExpectation(in option.Input, parsed option.Parsed[expectArgs]) expect.Expectation {
	args := parsed.Value
	hasToken, hasRole, hasOnly := args.token != "", args.role != "", args.only != nil
	hasCan, hasCannot := args.can != "", args.cannot != ""
	call := cmp.Or(args.canCall, args.cannotCall)
	switch {
	case parsed.Invalid:
	case hasRole && (hasToken || hasOnly):
		in.Errorf("has role, which takes the place of token and only; keep one")
	case !hasRole && hasToken == hasOnly:
		in.Errorf("needs token or only, and not both; for a role, write role")
	case call != nil:
		if args.canCall != nil && args.cannotCall != nil || hasCan || hasCannot || hasOnly || len(args.askedNames) > 0 {
			in.Errorf("has a call, which goes only with token or role, and with data; write a further assertion for the rest")
		}
	case hasCan == hasCannot:
		in.Errorf("needs can or cannot, and not both; for a call, write can_call or cannot_call")
	case hasOnly && hasCannot:
		in.Problems.Errorf(in.At.To("only"), "goes with can; for a token that cannot, use token")
	}
	expectation := expect.Expectation{At: in.At, Token: args.token, Role: args.role, Only: args.only, Cannot: hasCannot}
	switch {
	case call != nil:
		expectation.Call = &expect.ExpectedCall{Call: args.call.With(*call), Node: args.call.Node}
		expectation.Cannot = args.cannotCall != nil
	case hasCannot:
		expectation.Question = args.askedNames.question(in, parsed.Origin, "cannot", args.cannot, diag.Error)
	case args.only != nil:
		expectation.Question = args.askedNames.question(in, parsed.Origin, "can", args.can, diag.Error)
	default:
		expectation.Question = args.askedNames.question(in, parsed.Origin, "can", args.can, diag.Warning)
	}
	return expectation
}

func levelOption(name string, level *rules.Level, doc string) option.Option {
	return option.Option{
		Name: name, Value: option.Into(level, option.TextAs[rules.Level]()),
		Choices: []string{"read", "list", "write"}, Doc: doc,
	}
}

// askedName is what a question is about, together with the option that named it.
type askedName struct {
	option   string
	resource rules.Resource
	match    access.NameMatch
}

// askedNames holds those that a question names. It must name exactly one.
type askedNames []askedName

func (s *askedNames) options() []option.Option {
	var options []option.Option
	var unnamed []string
	for _, resource := range access.Resources {
		word := string(resource)
		if !access.IsNamed(resource) {
			unnamed = append(unnamed, word)
			continue
		}
		options = append(options,
			s.namedOption(word, resource, false, "The name of one "+word+"."),
			s.namedOption(word+"_prefix", resource, true, "Every "+word+" whose name starts with this."))
	}
	addResource := func(resource rules.Resource) { *s = append(*s, askedName{option: "resource", resource: resource}) }
	return append(options, option.Option{
		Name: "resource", Value: option.Call(addResource, option.TextAs[rules.Resource]()), Choices: unnamed,
		Doc: "A resource that has no names.",
	})
}

func (s *askedNames) namedOption(word string, resource rules.Resource, prefix bool, doc string) option.Option {
	add := func(name string) {
		*s = append(*s, askedName{word, resource, access.NameMatch{Name: name, Prefix: prefix}})
	}
	return option.Option{Name: word, Value: option.Call(add, option.Text), Literal: true, Doc: doc}
}

// question gives a glob the severity ofGlob. An assertion that nobody has an access would hold for it in vain.
func (s askedNames) question(
	in option.Input, source option.Origin, levelOption string, level rules.Level, ofGlob diag.Severity,
) access.Question {
	if len(s) != 1 {
		if !source.Invalid {
			in.Errorf("needs exactly one subject, such as key, key_prefix, service or resource; it has %d", len(s))
		}
		return access.Question{}
	}
	q := access.Question{Resource: s[0].resource, NameMatch: s[0].match, Level: level}
	at := in.At.To(s[0].option)
	if level != "" && !slices.Contains(access.Levels(q.Resource), level) {
		in.Problems.Errorf(in.At.To(levelOption), `"list" applies only to keys; use "read"`)
	}
	if q.Resource == rules.Key && strings.HasPrefix(q.Name, "/") {
		in.Problems.Warnf(at, "%s", rules.LeadingSlash)
	}
	if stray, found := rules.StrayCharacter(q.Name); found {
		in.Problems.Warnf(at, "%s", stray)
	}
	if stem, _, hasStar := strings.Cut(q.Name, "*"); hasStar && (q.Resource != access.Intention || q.Name != "*") {
		in.Problems.Addf(ofGlob, diag.Place{Path: at},
			"names are literal, so * is no glob; for every name that starts so, write %s_prefix: %q", q.Resource, stem)
	}
	looksLikePrefix := q.Name == "" || strings.HasSuffix(q.Name, "/")
	if access.IsNamed(q.Resource) && !q.Prefix && looksLikePrefix {
		in.Problems.Warnf(at, "asks about that one name only; for every name under it, write %s_prefix", q.Resource)
	}
	return q
}
