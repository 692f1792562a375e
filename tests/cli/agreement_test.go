package cli_test

import (
	"fmt"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

func TestHCLIsNotMistakenForYAML(t *testing.T) {
	const text = "# read-only\nkey_prefix \"\" { policy = \"read\" }\n// fence: no secrets\nkey_prefix \"secret/\" { policy = \"deny\" }\n"
	for file, isMisnamed := range map[string]bool{"rules.hcl": false, "rules": false, "rules.yml": true} {
		rendered, warnings, status := keyward(t, map[string]string{file: text}, "render", file)
		h.Contains(t, rendered, "key_prefix \"secret/\" {\n  policy = \"deny\"")
		h.Equal(t, "the status for "+file, status, 0)
		h.Equal(t, "a warning about "+file, strings.Contains(warnings, "it can be read only as HCL"), isMisnamed)
	}
}

// comments look like YAML, like JSON, or like the start of something that never ends.
var comments = []string{"read-only", "note: this", "- a list?", "owner: {team: web}", "it's \"quoted", "---", "a: b: c", "[1, 2]", "", "{", "ü: é"}

// commented writes rules as HCL, with comments of all three styles before, after and between them.
func commented(dice h.Dice, rules []map[string]string) string {
	comment := func() string {
		return fmt.Sprintf(h.Pick(dice, "# %s", "#%s", "// %s", "/* %s */"), h.Pick(dice, comments...))
	}
	var lines []string
	for rule := range strings.Lines(h.HCL(rules)) {
		lines = append(lines, h.Some(dice, 2, comment)...)
		rule = strings.TrimSpace(rule)
		if dice.IntN(3) == 0 {
			rule = strings.NewReplacer("{ ", "{\n  ", " }", "\n}").Replace(rule)
		}
		if dice.IntN(4) == 0 {
			rule += " " + comment()
		}
		lines = append(lines, rule)
	}
	return strings.Join(append(lines, h.Some(dice, 1, comment)...), "\n") + h.Pick(dice, "\n", "")
}

func TestCommandsAndModulesReadEveryRuleFileAlike(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	secret := c.TokenWith("p", "")
	questions := h.AllQuestions()
	dice := h.NewDice(11, 4)
	for range 150 {
		rules := append(dice.Rules(5, true), map[string]string{"key": "always", "policy": "deny"})
		text := commented(dice, rules)
		isBroken := dice.IntN(8) == 0
		if isBroken {
			text += "\n" + h.Pick(dice, `kee "a" { policy = "deny" }`, `key "a" { policy = "dney" }`, `key "a" {`)
		}
		text = strings.ReplaceAll(text, "\n", h.Pick(dice, "\n", "\r\n", "\r"))
		file := h.Pick(dice, "rules.hcl", "rules.HCL", "rules", "rules.txt", "rules.hcl.j2", "rules.yml", "rules.json")
		where := fmt.Sprintf(" of %s with %q", file, text)

		_, _, lintStatus := keyward(t, map[string]string{file: text}, "lint", file)
		rendered, _, renderStatus := keyward(t, map[string]string{file: text}, "render", file)
		result := c.Task("consul_policy", "{name: p, rules: %s}", h.JSON(text)).Run()
		h.Equal(t, "the refusal by lint"+where, lintStatus != 0, isBroken)
		h.Equal(t, "the refusal by render"+where, renderStatus != 0, isBroken)
		h.Equal(t, "the refusal by the module"+where, result.Get("failed").Bool(), isBroken)
		if isBroken {
			continue
		}

		// The server judges what the module stored, what render printed, and the rules without any comments.
		byModule := fmt.Sprint(c.Judge(secret, questions))
		c.Task("consul_policy", "{name: p, rules: %s}", h.JSON(rendered)).Holds()
		for _, other := range []string{rendered, h.HCL(rules)} {
			c.API("PUT", "policy/"+result.Text("policy.ID"), map[string]string{"Name": "p", "Rules": other})
			h.Equal(t, "the verdicts"+where, fmt.Sprint(c.Judge(secret, questions)), byModule)
		}
	}
}
