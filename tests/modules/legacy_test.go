package modules_test

import (
	"testing"

	h "keyward/tests/harness"
)

func TestACLMatchesTheLegacyAPI(t *testing.T) {
	h.WithLegacyAPI(t, func(t *testing.T, c *h.Consul) {
		d, questions := h.NewDice(1, uint64(len(t.Name()))), h.AllQuestions()
		for i := range 200 {
			list := d.Rules(8, false)
			legacy := c.API("PUT", "create", map[string]string{"Rules": h.HCL(list)}).Get("ID").Str
			want := c.Judge(legacy, questions)
			c.API("PUT", "destroy/"+legacy, nil)
			got := c.Judge(c.Task("consul_acl", "{name: t%d, rules: %s}", i, h.JSON(list)).Run().Changed().Text("token"), questions)
			for j, question := range questions {
				if got[j] != want[j] {
					t.Fatalf("%v: ours is allowed: %t, the legacy token: %t, with:\n%s", question, got[j], want[j], h.HCL(list))
				}
			}
		}
	})
}
