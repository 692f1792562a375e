package calls

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
)

// This file has the config entries.

// entryKind says which resources govern a kind of config entry. Anybody may read one that has no resource to read,
// and nobody may write one that has none to write.
type entryKind struct {
	read, write rules.Resource
	// targets are the paths at which an entry names other services, which its writer must be able to read.
	targets []string
	// isForSidecars is true if write on any service is enough to read one, too.
	isForSidecars bool
	// onlyRead is as for a Route.
	onlyRead bool
}

var entryKinds = map[string]entryKind{
	"service-defaults":        {read: rules.Service, write: rules.Service},
	"service-router":          {read: rules.Service, write: rules.Service, targets: routerTargets},
	"service-splitter":        {read: rules.Service, write: rules.Service, targets: []string{"Splits.*.Service"}},
	"service-resolver":        {read: rules.Service, write: rules.Service, targets: resolverTargets},
	"service-intentions":      {read: rules.Intention, write: rules.Intention},
	"proxy-defaults":          {write: rules.Mesh},
	"mesh":                    {write: rules.Mesh},
	"ingress-gateway":         {read: rules.Service, write: rules.Mesh},
	"terminating-gateway":     {read: rules.Service, write: rules.Mesh},
	"api-gateway":             {read: rules.Service, write: rules.Mesh, onlyRead: true},
	"exported-services":       {read: rules.Mesh, write: rules.Mesh, onlyRead: true},
	"http-route":              {read: rules.Mesh, write: rules.Mesh, onlyRead: true},
	"tcp-route":               {read: rules.Mesh, write: rules.Mesh, onlyRead: true},
	"file-system-certificate": {read: rules.Mesh, write: rules.Mesh, onlyRead: true},
	"jwt-provider":            {read: rules.Mesh, write: rules.Mesh, isForSidecars: true, onlyRead: true},
	"sameness-group":          {write: rules.Mesh, onlyRead: true},
	"bound-api-gateway":       {read: rules.Service, onlyRead: true},
	"inline-certificate":      {read: rules.Mesh, write: rules.Mesh, onlyRead: true},
}

var (
	routerTargets   = []string{"Routes.*.Destination.Service"}
	resolverTargets = []string{"Redirect.Service", "Failover.*.Service", "Failover.*.Targets.*.Service"}
)

func (m *mapper) entryKind(name string) (entryKind, bool) {
	kind, isKnown := entryKinds[name]
	if !isKnown {
		m.unknown("that kind of config entry is not in Keyward's table")
	}
	m.OnlyRead = kind.onlyRead
	return kind, isKnown
}

// nameFor drops an entry's name where its resource has none.
func nameFor(resource rules.Resource, name string) string {
	if resource == rules.Mesh {
		return ""
	}
	return name
}

func getEntry(m *mapper) {
	kindName, name, _ := strings.Cut(m.rest, "/")
	switch kind, _ := m.entryKind(kindName); {
	case kind.read == "":
	case kind.isForSidecars:
		anyService := &Need{Resource: rules.Service, Prefix: true, Level: rules.Write, Any: true, Quiet: name == ""}
		m.add(Need{Resource: kind.read, Level: rules.Read, Or: anyService, Quiet: name == ""})
	case name != "":
		m.read(kind.read, nameFor(kind.read, name))
	case kind.read == rules.Mesh:
		m.shows(rules.Mesh, "")
	default:
		m.lists(kind.read)
	}
}

func deleteEntry(m *mapper) {
	kindName, name, _ := strings.Cut(m.rest, "/")
	if kind, isKnown := m.entryKind(kindName); isKnown {
		m.writesEntry(kind, name)
	}
}

func (m *mapper) writesEntry(kind entryKind, name string) {
	if kind.write == "" {
		m.Never = "only Consul itself writes that kind of config entry"
		return
	}
	m.write(kind.write, nameFor(kind.write, name))
}

// entryRunsCode reports whether service-defaults put code, or a part of Envoy's own configuration, into a proxy.
func entryRunsCode(entry gjson.Result) bool {
	isCode := func(extension gjson.Result) bool {
		return slices.Contains([]string{"builtin/lua", "builtin/wasm"}, field(extension, "Name").Str)
	}
	replacesEnvoys := func(upstream gjson.Result) bool {
		return field(upstream, "EnvoyListenerJSON").Str != "" || field(upstream, "EnvoyClusterJSON").Str != ""
	}
	upstreams := append(field(entry, "UpstreamConfig", "Overrides").Array(), field(entry, "UpstreamConfig", "Defaults"))
	return slices.ContainsFunc(field(entry, "EnvoyExtensions").Array(), isCode) ||
		slices.ContainsFunc(upstreams, replacesEnvoys)
}

func putEntry(m *mapper) {
	kind, isKnown := m.entryKind(field(m.body, "Kind").Str)
	if !isKnown {
		return
	}
	m.writesEntry(kind, field(m.body, "Name").Str)
	if kind.write == rules.Service && entryRunsCode(m.body) {
		m.writesSince(&release.CodeNeedsMesh, rules.Mesh, "")
	}
	for _, path := range kind.targets {
		m.readTargets(m.body, strings.Split(path, "."))
	}
}

// readTargets follows a path in which * stands for every element.
func (m *mapper) readTargets(j gjson.Result, path []string) {
	switch {
	case len(path) == 0 && j.Str != "":
		m.read(rules.Service, j.Str)
	case len(path) == 0, len(path) == 1 && field(j, "Peer").Str != "": // a peer's service needs no rule here
	case path[0] == "*":
		j.ForEach(func(_, element gjson.Result) bool {
			m.readTargets(element, path[1:])
			return true
		})
	default:
		m.readTargets(field(j, path[0]), path[1:])
	}
}
