package released_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

func TestTheTokensOfConsulACLRotate(t *testing.T) {
	if *freeze {
		t.Skip("another test is writing the records that this one reads")
	}
	eachScenario(t, func(t *testing.T, r release, name string, s scenario) {
		text := h.ReadFile(t, filepath.Join(r.folder, "stored", name+".json"))
		if !strings.Contains(text, "Rules of the consul_acl token") {
			return
		}
		c := s.start(t, false)
		c.restore(text)
		c.finish(s)
		for _, listed := range c.Get("tokens").Array() {
			if strings.Contains(listed.Get("Description").Str, "replaced_by=") {
				continue
			}
			token := c.Get("token/" + listed.Get("AccessorID").Str)
			policy := "keyward-acl-" + token.Get("AccessorID").Str
			if token.Get("Policies.0.Name").Str != policy || token.Get("SecretID").Str == "anonymous" || token.Get("Description").Str == "" {
				continue
			}
			description, marker, _ := strings.Cut(token.Get("Description").Str, " [keyward ")
			generation := 2
			if strings.Contains(marker, "generation=2") {
				generation = 3
			}
			old, questions := token.Get("SecretID").Str, h.AllQuestions()
			access := fmt.Sprint(c.Judge(old, questions))
			args := fmt.Sprintf("name: %s, generation: %d, rules: %s", h.JSON(description), generation, c.Get("policy/name/"+policy).Get("Rules").Raw)
			if token.Get("Policies.#").Int() > 1 {
				args += ", token_type: management"
			}
			next := c.Task("consul_acl", "{%s}", args).Converges().Text("token")
			h.Equal(t, "the access of the old secret", fmt.Sprint(c.Judge(old, questions)), access)
			c.Task("consul_acl", "{%s, retire_before: %d}", args, generation).Converges()
			h.Equal(t, "the access of the new secret", fmt.Sprint(c.Judge(next, questions)), access)
			h.Equal(t, "the old secret works", c.Knows(old), false)
		}
	})
}
