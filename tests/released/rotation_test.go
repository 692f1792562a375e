package released_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

func TestTheTokensOfConsulACLRotate(t *testing.T) {
	eachScenario(t, func(t *testing.T, r release, name string, s scenario) {
		text := h.ReadFile(t, filepath.Join(r.folder, "stored", name+".json"))
		if !strings.Contains(text, "Rules of the consul_acl token") {
			return
		}
		c := s.start(t, false)
		c.restore(text)
		c.finish(s)
		for _, listed := range c.Get("tokens").Array() {
			token := c.Get("token/" + listed.Get("AccessorID").Str)
			policy := "keyward-acl-" + token.Get("AccessorID").Str
			if token.Get("Policies.0.Name").Str != policy || token.Get("SecretID").Str == "anonymous" || token.Get("Description").Str == "" {
				continue
			}
			old, questions := token.Get("SecretID").Str, h.AllQuestions()
			access := fmt.Sprint(c.Judge(old, questions))
			args := fmt.Sprintf("name: %s, generation: 2, rules: %s", token.Get("Description").Raw, c.Get("policy/name/"+policy).Get("Rules").Raw)
			if token.Get("Policies.#").Int() > 1 {
				args += ", token_type: management"
			}
			next := c.Task("consul_acl", "{%s}", args).Converges().Text("token")
			h.Equal(t, "the access of the old secret", fmt.Sprint(c.Judge(old, questions)), access)
			c.Task("consul_acl", "{%s, retire_before: 2}", args).Converges()
			h.Equal(t, "the access of the new secret", fmt.Sprint(c.Judge(next, questions)), access)
			h.Equal(t, "the old secret works", c.Knows(old), false)
		}
	})
}
