package schema

import (
	"cmp"
	"slices"
	"strings"

	"keyward/internal/acl/rules"
	"keyward/internal/mesh"
	"keyward/internal/option"
)

// connectionArgs are the keys of an assertion about connections.
type connectionArgs struct {
	source      mesh.Source
	can, cannot string
}

func (a *connectionArgs) options() []option.Option {
	service := func(name string, into *string, doc string) option.Option {
		return option.Option{
			Name: name, Value: option.Into(into, mesh.NameType), Literal: true, IfEmpty: "name a service", Doc: doc,
		}
	}
	return []option.Option{
		service("source", &a.source.Name,
			"Makes the assertion about the connections of a service, or with `\"*\"` about those of each."),
		mesh.PeerOption(&a.source.Peer),
		service("can_connect", &a.can, "The service, or with `\"*\"` each, that the source must be able to connect to. "+
			"With `only`, no service except those listed may, and one of a peer is listed as `peer:PEER/NAME`."),
		service("cannot_connect", &a.cannot, "The service, or with `\"*\"` each, that must refuse the source."),
	}
}

func readAssertion(in option.Input, parsed option.Parsed[expectArgs]) *mesh.Assertion {
	args, c := parsed.Value, parsed.Value.connection
	hasOnly := args.only != nil
	isAboutAccess := args.token+args.role+string(args.can+args.cannot) != "" || len(args.askedNames) > 0 ||
		cmp.Or(args.canCall, args.cannotCall) != nil
	switch {
	case parsed.Invalid:
	case isAboutAccess:
		in.Errorf("is about a connection, which goes only with source or only; write a further assertion for the rest")
	case (c.can == "") == (c.cannot == ""):
		in.Errorf("needs can_connect or cannot_connect, and not both")
	case (c.source.Name != "") == hasOnly:
		in.Errorf("needs source or only, and not both")
	case hasOnly && (c.cannot != "" || c.source.Peer != ""):
		in.Problems.Errorf(in.At.To("only"), "goes with can_connect alone; for a service that cannot, use source")
	case slices.ContainsFunc(args.only, func(name string) bool { return strings.Contains(name, mesh.Any) }):
		in.Problems.Errorf(in.At.To("only"), "names are literal, so * is no glob; list each service")
	}
	pair := mesh.Pair{Source: c.source, Destination: cmp.Or(c.can, c.cannot)}
	return &mesh.Assertion{At: in.At, Pair: pair, Cannot: c.cannot != "", Only: args.only}
}

// Connect is the access of who_can that asks about connections.
const Connect = "connect"

func (a *QuestionArgs) destination(in option.Input, source option.Origin) string {
	names := a.askedNames
	switch {
	case source.Invalid:
	case len(names) != 1 || names[0].option != string(rules.Service):
		in.Errorf("connect goes with service, and with nothing else")
	case names[0].match.Name == "" || strings.Contains(names[0].match.Name, mesh.Any):
		in.Errorf("connect takes the name of one service")
	default:
		return names[0].match.Name
	}
	return ""
}
