package harness

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
)

// This file has what Consul 1.16.4 makes of an entry of intentions. tests/conformance holds it to a recording.

type configEntry struct {
	Kind, Name               string
	Sources                  []*entrySource
	JWT                      *entryJWT         `json:",omitempty"`
	Meta                     map[string]string `json:",omitempty"`
	Hash                     uint64
	CreateIndex, ModifyIndex uint64
}

type entrySource struct {
	Name        string
	Action      string             `json:",omitempty"`
	Permissions []*entryPermission `json:",omitempty"`
	Precedence  int
	Type        string
	Description string `json:",omitempty"`
	Peer        string `json:",omitempty"`

	LegacyID                           string            `json:",omitempty"`
	LegacyMeta                         map[string]string `json:",omitempty"`
	LegacyCreateTime, LegacyUpdateTime string            `json:",omitempty"`
}

type entryPermission struct {
	Action string
	HTTP   *struct {
		PathExact, PathPrefix, PathRegex string `json:",omitempty"`
		Header                           []struct {
			Name                         string
			Exact, Prefix, Suffix, Regex string `json:",omitempty"`
			Present, Invert              bool   `json:",omitempty"`
		} `json:",omitempty"`
		Methods []string `json:",omitempty"`
	} `json:",omitempty"`
	JWT *entryJWT `json:",omitempty"`
}

type entryJWT struct {
	Providers []struct {
		Name         string `json:",omitempty"`
		VerifyClaims []struct {
			Path  []string `json:",omitempty"`
			Value string   `json:",omitempty"`
		} `json:",omitempty"`
	} `json:",omitempty"`
}

func (j *entryJWT) providerNames() (names []string) {
	for _, provider := range cmp.Or(j, &entryJWT{}).Providers {
		names = append(names, provider.Name)
	}
	return names
}

func (e *configEntry) providerNames() []string {
	names := e.JWT.providerNames()
	for _, source := range e.Sources {
		for _, permission := range source.Permissions {
			names = append(names, permission.JWT.providerNames()...)
		}
	}
	return names
}

func (e *configEntry) hasPermissions() bool {
	return slices.ContainsFunc(e.Sources, func(source *entrySource) bool { return len(source.Permissions) > 0 })
}

func (e *configEntry) normalise() {
	for _, source := range e.Sources {
		source.Type = cmp.Or(source.Type, "consul")
		source.Precedence = 9 - 3*count(e.Name == "*") - count(source.Name == "*")
		for _, permission := range source.Permissions {
			if permission.HTTP != nil {
				for i, method := range permission.HTTP.Methods {
					permission.HTTP.Methods[i] = strings.ToUpper(method)
				}
			}
		}
	}
	slices.SortStableFunc(e.Sources, func(a, b *entrySource) int { return b.Precedence - a.Precedence })
	e.Hash, e.CreateIndex, e.ModifyIndex = 0, 0, 0
	digest := sha256.Sum256([]byte(mustJSON(e)))
	e.Hash = binary.BigEndian.Uint64(digest[:])
}

func count(facts ...bool) int {
	return len(slices.DeleteFunc(facts, func(fact bool) bool { return !fact }))
}

func isServiceName(name string) bool {
	return name == "*" || name != "" && !strings.Contains(name, "*")
}
func isAction(action string) bool { return action == "allow" || action == "deny" }

func (e *configEntry) isValid() bool {
	distinct := map[[2]string]bool{}
	for _, source := range e.Sources {
		if source.isValid() {
			distinct[[2]string{source.Peer, source.Name}] = true
		}
	}
	return isServiceName(e.Name) && len(e.Sources) > 0 && len(distinct) == len(e.Sources) &&
		(e.Name != "*" || !e.hasPermissions())
}

func (s *entrySource) isValid() bool {
	isInvalid := func(p *entryPermission) bool { return !p.isValid() }
	decides := isAction(s.Action)
	if len(s.Permissions) > 0 {
		decides = s.Action == "" && !slices.ContainsFunc(s.Permissions, isInvalid)
	}
	return decides && isServiceName(s.Name) && !strings.Contains(s.Peer, "*") && len(s.Description) <= 512 &&
		len(s.LegacyMeta) == 0
}

var knownMethod = regexp.MustCompile(`^(GET|HEAD|POST|PUT|PATCH|DELETE|CONNECT|OPTIONS|TRACE)$`)

func (p *entryPermission) isValid() bool {
	if p.HTTP == nil || !isAction(p.Action) {
		return false
	}
	match := p.HTTP
	for _, header := range match.Header {
		if header.Name == "" || count(header.Present, header.Exact != "", header.Prefix != "", header.Suffix != "", header.Regex != "") != 1 {
			return false
		}
	}
	for i, method := range match.Methods {
		if !knownMethod.MatchString(method) || slices.Index(match.Methods, method) != i {
			return false
		}
	}
	paths := count(match.PathExact != "", match.PathPrefix != "", match.PathRegex != "")
	isRooted := strings.HasPrefix(cmp.Or(match.PathExact, match.PathPrefix, "/"), "/")
	return paths <= 1 && isRooted && paths+len(match.Header)+len(match.Methods) > 0
}
