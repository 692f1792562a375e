package conformance_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

// refusalBy sends a login's objects through Consul's own API, and returns the server's refusal, or "".
func (l login) refusalBy(c *h.Consul) string {
	method := object{"Name": "m", "Type": l.Type, "Config": l.Config}
	if l.MaxTokenTTL != "" {
		method["MaxTokenTTL"] = l.MaxTokenTTL
	}
	status, answer := c.Try(c.Root, "PUT", "/v1/acl/auth-method", method)
	if status == http.StatusOK {
		defer c.API("DELETE", "auth-method/m", nil)
	}
	if status == http.StatusOK && l.BindName != "" {
		rule := object{"AuthMethod": "m", "Selector": l.Selector, "BindType": l.BindType, "BindName": l.BindName}
		status, answer = c.Try(c.Root, "PUT", "/v1/acl/binding-rule", rule)
	}
	if status == http.StatusOK {
		return ""
	}
	return answer.Raw
}

// refusalInCheckMode returns the message with which the binary refuses them, or "".
func (l login) refusalInCheckMode(c *h.Consul) string {
	task := c.Task("consul_acl_sync", "{}")
	method := object{"name": "m", "type": l.Type, "config": l.Config}
	if l.MaxTokenTTL != "" {
		method["max_token_ttl"] = l.MaxTokenTTL
	}
	task.Args["auth_methods"] = []object{method}
	if l.BindName != "" {
		task.Args["binding_rules"] = []object{{"name": "r", "auth_method": "m", "selector": l.Selector, "bind_type": l.BindType, "bind_name": l.BindName}}
	}
	return task.Check().Text("msg")
}

// compareLogins fails the test for each login on which check mode and a server disagree.
func compareLogins(t *testing.T, c *h.Consul, list []login, refusalByServer func(i int) string) {
	t.Helper()
	accepted := 0
	for i, l := range list {
		ours, theirs := l.refusalInCheckMode(c), refusalByServer(i)
		h.Lacks(t, ours, "internal error")
		if (ours == "") != (theirs == "") {
			t.Errorf("login %d: %.700s\ncheck mode says: %q\nthe server says: %q", i, h.JSON(l), ours, firstLine(theirs))
		}
		if theirs == "" {
			accepted++
		}
	}
	t.Logf("the server accepts %d of %d", accepted, len(list))
	h.Equal(t, "a fifth or more are accepted, and a fifth or more refused", min(accepted, len(list)-accepted) >= len(list)/5, true)
}

// dependsOnTheBuild picks what Debian's 1.8.7 reads in its own way, since it links other versions of
// two libraries than Consul's own builds do: conditionals, booleans, a last "$", and empty settings.
func dependsOnTheBuild(l login) bool {
	return regexp.MustCompile(`\?|true|\$$`).MatchString(l.BindName) || strings.Contains(h.JSON(l.Config), `:""`)
}

func TestCheckModeRefusesWhatTheServerDoes(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	since := map[string]string{"kubernetes": "1.5", "jwt": "1.8", "aws-iam": "1.12"}
	types := slices.DeleteFunc(slices.Clone(allMethodTypes), func(name string) bool { return !c.Since(since[name]) })
	list := logins(newMaterial(t), types)
	if !c.Since("1.9") {
		list = slices.DeleteFunc(list, dependsOnTheBuild)
	}
	compareLogins(t, c, list, func(i int) string { return list[i].refusalBy(c) })
}

// Check mode only reads, so the stand-in has no more to do here than to claim the recorded release.
func TestCheckModeRefusesWhatTheRecordedServerDid(t *testing.T) {
	eachRecording(t, "logins", loginInput(), func(t *testing.T, version string, accepted bits) {
		c := h.Start(t, h.Options{StandIn: true, Release: version})
		compareLogins(t, c, logins(newMaterial(t), allMethodTypes), func(i int) string {
			if accepted[i] {
				return ""
			}
			return "refused"
		})
	})
}
