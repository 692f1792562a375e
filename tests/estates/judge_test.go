package estates

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

// This file asks servers who has which access: the cluster, and others that hold nothing but one commit.

// granted has the questions that a server allows.
type granted map[h.Question]bool

var keyQuestions = func() (questions []h.Question) {
	for _, folder := range []string{"a/", "b/", "c/", "shared/"} {
		for _, name := range []string{"k", "x", "y", "y/z"} {
			for _, level := range []string{"read", "write"} {
				questions = append(questions, h.Question{Access: level, Resource: "key", Segment: folder + name})
			}
		}
	}
	return questions
}()

// accessOf takes an empty secret for a token that does not exist.
func accessOf(c *h.Consul, secret string) granted {
	access := granted{}
	if secret == "" {
		return access
	}
	for i, isAllowed := range c.Judge(secret, keyQuestions) {
		if isAllowed {
			access[keyQuestions[i]] = true
		}
	}
	return access
}

func accessOfLogin(c *h.Consul, issuer *h.Key, groups string) granted {
	secret := c.LogIn("sso", issuer, object{"groups": strings.Fields(groups)})
	defer logOut(c, []string{secret})
	return accessOf(c, secret)
}

// liveToken is a token in full, with its access.
type liveToken struct {
	gjson.Result
	access granted
}

// observation is who has what at one moment.
type observation struct {
	tokens map[string]liveToken
	// newest has the access of the last generation of each name.
	newest map[string]granted
	logins map[string]granted
	// connections is nil on a server without a mesh.
	connections h.Connections
}

var loginGroups = []string{"a", "b", "c", "a b", "b c"}

func observe(c *h.Consul, issuer *h.Key) observation {
	o := observation{map[string]liveToken{}, map[string]granted{}, map[string]granted{}, nil}
	if c.HasMesh {
		o.connections = c.Connections(repositoryServices...)
	}
	tokens := c.Get("tokens").Array()
	slices.SortFunc(tokens, func(a, b gjson.Result) int { return int(a.Get("CreateIndex").Int() - b.Get("CreateIndex").Int()) })
	for _, listed := range tokens {
		token := c.Get("token/" + idOf(listed))
		if secret := token.Get("SecretID").Str; secret != c.Root && secret != "anonymous" {
			o.tokens[idOf(token)] = liveToken{token, accessOf(c, secret)}
			o.newest[liveName(token)] = o.tokens[idOf(token)].access
		}
	}
	delete(o.newest, "")
	for _, groups := range loginGroups {
		o.logins[groups] = accessOfLogin(c, issuer, groups)
	}
	return o
}

// reference is a server that holds one commit.
type reference struct {
	*h.Consul
	commit
	observation
}

// lookUp returns the name that a reference has for an object of the cluster, or "".
type lookUp func(list, name string) (there string, isInNoFile bool)

// accessOfLinks makes a token with the links of one outside the estate. What no file has is copied from the cluster.
func (r reference) accessOfLinks(cluster *h.Consul, token gjson.Result, find lookUp) granted {
	links, made := map[string][]object{}, []string{}
	var follow func(holder gjson.Result)
	follow = func(holder gjson.Result) {
		for list, field := range map[string]string{"policies": "Policies", "roles": "Roles"} {
			for _, link := range holder.Get(field).Array() {
				switch there, isInNoFile := find(list, link.Get("Name").Str); {
				case there != "":
					links[field] = append(links[field], object{"Name": there})
				case isInNoFile && list == "roles":
					follow(cluster.Get("role/" + idOf(link)))
				case isInNoFile:
					name := "copy-" + strings.Repeat("i", len(made)+1)
					made = append(made, "policy/"+idOf(r.API("PUT", "policy", object{"Name": name, "Rules": cluster.Get("policy/" + idOf(link)).Get("Rules").Str})))
					links[field] = append(links[field], object{"Name": name})
				}
			}
		}
	}
	follow(token)
	mirror := r.API("PUT", "token", links)
	access := accessOf(r.Consul, mirror.Get("SecretID").Str)
	for _, path := range append(made, "token/"+idOf(mirror)) {
		r.API("DELETE", path, nil)
	}
	return access
}

// gainsFrom returns what an access has, and an earlier one had not.
func (g granted) gainsFrom(earlier granted) granted {
	gains := maps.Clone(g)
	maps.DeleteFunc(gains, func(q h.Question, _ bool) bool { return earlier[q] })
	return gains
}

// reachOf names a token's roles and policies as the result drift does.
func reachOf(c *h.Consul, token gjson.Result) (names []string) {
	for _, name := range token.Get("Policies.#.Name").Array() {
		names = append(names, name.Str)
	}
	for _, role := range token.Get("Roles").Array() {
		names = append(append(names, role.Get("Name").Str), reachOf(c, c.Get("role/"+idOf(role)))...)
	}
	return names
}
