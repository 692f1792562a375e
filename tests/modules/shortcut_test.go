package modules_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

func TestAnUnchangedObjectIsReadWithoutTheLists(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		accessor, secret := uuid.NewString(), uuid.NewString()
		for _, task := range []h.Task{
			c.Task("consul_policy", "{name: p, rules: [{key: a, policy: read}]}"),
			c.Task("consul_role", "{name: r, policies: [P]}"),
			c.Task("consul_token", "{accessor_id: %s, roles: [r]}", accessor),
			c.Task("consul_token", "{secret_id: %s, policies: [p]}", secret),
			c.Task("consul_acl", "{name: own, token: %s, rules: [{key: a, policy: read}]}", uuid.NewString()),
		} {
			written := task.Run().Changed()
			c.Requests()
			h.Equal(t, "the object of the rerun", task.Run().Unchanged().Get("[policy,role,token.AccessorID]").Raw, written.Get("[policy,role,token.AccessorID]").Raw)
			h.Lacks(t, fmt.Sprint(c.Requests()), "/policies", "/roles", "/tokens")
		}

		c.Task("consul_token", "{accessor_id: %s}", secret).Run().Fails("not its accessor")
		for _, request := range c.Requests() {
			h.Lacks(t, request.URL.String(), secret)
		}
		// Anybody may read their own token, which must not pass for the right to read ACLs.
		c.Task("consul_token", "{secret_id: %s, policies: [p], mgmt_token: %[1]s}", secret).Run().Fails("acl")
	})
}

func TestAnExportReadsOnlyWhatItsFilterCanMatch(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	for _, name := range h.Names(5) {
		c.TokenWith(name, fmt.Sprintf(`key %q { policy = "read" }`, name))
	}
	reads := func(filter string) (int, h.Result) {
		c.Requests()
		result := c.Task("consul_acl_info", "{filter: '%s'}", filter).Run().OK()
		return strings.Count(fmt.Sprint(c.Requests()), "/v1/acl/policy/"), result
	}
	count, result := reads(fmt.Sprintf("name == %q", h.Names(5)[2]))
	h.Equal(t, "policies read for one name", count, 1)
	result.Has("estate.policies.#.rules.0.key", h.JSON(h.Names(5)[2:3]))
	count, result = reads("rules is not empty")
	h.Equal(t, "policies read for a filter on rules", count, 5)
	result.Has("estate.policies.#", "5")
}
