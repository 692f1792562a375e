package modules_test

import (
	"testing"

	h "keyward/tests/harness"
)

func TestLookup(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		first := c.Task("consul_token", "{name: web, description: The site}").Converges()
		second := c.Task("consul_token", "{name: web, generation: 2}").Converges().Text("token.SecretID")
		lookup := func(args string, values ...any) h.Task { return c.Task("lookup:token", args, values...) }

		lookup("{_terms: [web, The site, %s]}", first.Text("token.AccessorID")).Holds().
			Has("_value", h.JSON([]string{second, second, first.Text("token.SecretID")}))
		lookup("{_terms: [web], generation: 1}").Holds().Has("_value.0", first.Text("token.SecretID"))
		lookup("{_terms: [web], generation: 3}").Run().Fails("no generation 3")
		h.Lacks(t, lookup("{_terms: [web, %s]}", second).Run().Fails("never its secret").Raw, second)

		reader := lookup("{_terms: [web], mgmt_token: %s}", c.TokenWith("reader", `acl = "read"`))
		reader.Run().Fails("is hidden")
		reader.Check().OK().Warns("placeholder", "is hidden")
		h.Equal(t, "the placeholder works", c.Knows(lookup("{_terms: [wbe]}").Check().Warns(`did you mean "web"`).Text("_value.0")), false)

		c.Put("token", "{Description: The site}")
		lookup("{_terms: [The site]}").Refuses("3 tokens share the description")
	})
}
