package harness

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// FutureField is a field that Keyward does not know. The stand-in stores it on any object.
const FutureField = "FromTheFuture"

// Set gives an object one of the fields that only the stand-in stores.
func (s *StandIn) Set(id, field string, value any) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.fields[id] = object{field: value}
}

func (c call) crud(kind string) (int, any) {
	if c.method == http.MethodPut {
		return c.write()
	}
	status, answer := c.forward(http.MethodGet, c.path)
	missing := status == http.StatusNotFound || strings.Contains(fmt.Sprint(answer), "ACL not found")
	switch {
	case c.method == http.MethodDelete && missing: // an unknown caller too
		return http.StatusNotFound, "Cannot find " + kind + " to delete"
	case c.method == http.MethodDelete:
		c.mutex.Lock()
		delete(c.secrets, strings.TrimPrefix(c.path, "/v1/acl/token/"))
		c.mutex.Unlock()
		return c.forward(c.method, c.path)
	case missing && !c.agent.Knows(c.secret):
		return status, answer
	case missing && kind == "token":
		return http.StatusForbidden, noSuchToken
	case missing:
		return http.StatusNotFound, "Requested " + kind + " does not exist: ACL not found"
	}
	if o := c.dress(answer); o != nil && kind == "token" && c.query.Has("expanded") {
		o["AgentACLDefaultPolicy"] = c.defaultPolicy()
		c.addNamespaceDefaults(o)
	}
	return status, answer
}

// write keeps for itself what the real server would refuse. As on the server, an update without a field clears it.
func (c call) write() (int, any) {
	kept := object{}
	c.keep(kept, FutureField)
	if atLeast(c.release, "1.17") {
		c.keepTemplates(kept)
	}
	c.keepRecent(kept)
	lifetime := c.shorten("ExpirationTTL")
	if longest := c.shorten("MaxTokenTTL"); longest != 0 {
		kept["MaxTokenTTL"] = longest.String()
	}
	status, answer := c.forward(c.method, c.path)
	if o, ok := answer.(object); ok {
		if lifetime != 0 {
			kept["ExpirationTime"] = gjson.Get(mustJSON(o), "CreateTime").Time().Add(lifetime)
		}
		c.mutex.Lock()
		c.fields[idOf(o)] = kept
		c.mutex.Unlock()
		c.dress(o)
	}
	return status, answer
}

func (c call) keep(kept object, field string) {
	if value, ok := c.body[field]; ok {
		kept[field] = value
		delete(c.body, field)
	}
}

// shorten cuts a lifetime to what the real server takes. It returns the one given, or 0 if it left that alone.
func (c call) shorten(field string) time.Duration {
	given, _ := time.ParseDuration(fmt.Sprint(c.body[field])) // absent is none
	if given <= 24*time.Hour || !atLeast(c.release, "1.16") {
		return 0
	}
	c.body[field] = "24h"
	return given
}
