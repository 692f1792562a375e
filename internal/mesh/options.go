package mesh

import (
	"strings"

	"keyward/internal/acl/rules"
	"keyward/internal/option"
)

// Options binds the options that declare an intention. hasDescription is set if that option is given.
func Options(i *Intention, hasDescription *bool) []option.Option {
	setDescription := func(text string) { i.Description, *hasDescription = text, true }
	return []option.Option{
		{
			Name: "source", Value: option.Into(&i.Source.Name, NameType), Required: true, Literal: true,
			IfEmpty: "name a service", Doc: "The service that connects, or `\"*\"` for every service.",
		},
		{
			Name: "destination", Value: option.Into(&i.Destination, NameType), Required: true, Literal: true,
			IfEmpty: "name a service", Doc: "The service that it connects to, or `\"*\"` for every service.",
		},
		PeerOption(&i.Source.Peer),
		{
			Name: "action", Value: option.Into(&i.Action, option.Text), Choices: []string{Allow, Deny},
			Doc: "What becomes of the connection.",
		},
		{
			Name: "permissions", Value: option.Into(&i.Permissions, permissionsType),
			Doc: "Rules for single HTTP requests, in place of `action`. The first that matches decides, " +
				"and if none does, the cluster's default does.",
		},
		{
			Name: "description", Value: option.Call(setDescription, option.Text),
			Doc: "What the intention is for. If it is omitted, it keeps its live value, unless the estate is authoritative.",
		},
	}
}

// PeerOption declares the option "peer".
func PeerOption(peer *string) option.Option {
	return option.Option{
		Name: "peer", Value: option.Into(peer, option.Convert(option.Text, checkPeer)), Literal: true,
		IfEmpty: "name a peer, or leave it out", IfNull: "name a peer, or leave it out",
		Doc: "The peered cluster that the source is in. If it is omitted, the source is in this cluster.",
	}
}

func checkPeer(in option.Input, peer string) (string, bool) {
	if strings.Contains(peer, Any) {
		in.Errorf("Consul takes no * in a peer; name one")
		return "", false
	}
	return peer, true
}

// NameType reads the name of a service, or Any.
var NameType = option.Convert(option.Text, func(in option.Input, name string) (string, bool) {
	if name != Any && strings.Contains(name, Any) {
		in.Errorf(`%q has a * in it, which Consul takes only as a whole name; name one service, or write "*" for all`, name)
		return "", false
	}
	if source := ParseSource(name); source.Peer != "" {
		in.Errorf("is how a source in a peer is shown; write source: %s and peer: %s", source.Name, source.Peer)
		return "", false
	}
	if stray, found := rules.StrayCharacter(name); found {
		in.Problems.Warnf(in.At, "%s", stray)
	}
	return name, true
})
