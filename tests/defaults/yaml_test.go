package defaults_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

// oddScalars are read differently by some version of YAML, or look as if they were.
var oddScalars = strings.Fields(`yes No ON off y n tRue true False ~ null NULL nil 0 7 -3 +3 -0 007 010 08 0o17 0x1F 0b11 1_000 1:30 1:70
	1e3 1E+3 1.0e+3 1.10 2.0 .5 5. .inf .NaN -.5 1.2.3 2026-01-02 2026-1-2 2026-01-02T03:04:05 2026-01-02T03:04:05Z 2026-01-02t03:04:05.10+01:00
	2026-01-02T03:04:05+01:00 = << a:b a#b - 0640 0400 "010" 'yes' "1:30" '' "a\tb" "\x41" "caf\u00e9" 'it''s'`)

// writer draws the text of an estate. Most values fit their place, so that many estates are valid.
type writer struct {
	h.Dice
	number int
	// unsafe is the tag !unsafe, or none. Under that tag, ansible-core 2.16 empties the lists and mappings inside another.
	unsafe string
}

func (w writer) value(usual ...string) string {
	text := h.Pick(w.Dice, usual...)
	if w.IntN(9) == 0 {
		text = h.Pick(w.Dice, oddScalars...)
	}
	if w.IntN(16) == 0 {
		text = h.Pick(w.Dice, "!!str", "!!str", "!!str", "!unsafe", "!unsafe", "!!bool", "!!int", "!!float", "!!null", "!!timestamp", "!!binary", "!!seq") + " " + text
	}
	return text
}

func (w writer) text() string {
	return w.value("a", "web/", "1e3", "y", "08", "42", "2026-01-02", `"no"`, `!unsafe "{{ x }}"`)
}

func (w writer) collection(tag string) string {
	if w.IntN(4) > 0 {
		return ""
	}
	return h.Pick(w.Dice, w.unsafe, w.unsafe, w.unsafe, tag, tag, tag, "!!str", "!!set", "!!omap") + " "
}

func (w writer) policies() string {
	rule := func() string {
		return fmt.Sprintf("%s{key_prefix: %s, policy: %s}", w.collection("!!map"), w.text(), h.Pick(w.Dice, "read", "deny"))
	}
	rules := fmt.Sprintf("%s[%s, %s]", w.collection("!!seq"), rule(), rule())
	if w.IntN(3) == 0 {
		rules = fmt.Sprintf("{key_prefix: %s{%s : {policy: deny}}}", w.collection("!!map"), w.value("a/", "42", "1e3"))
	}
	return fmt.Sprintf("policies:\n  - name: p\n    description: %s\n    rules: %s\n", w.text(), rules)
}

func (w writer) tokens() string {
	fields := func() string {
		return h.Pick(w.Dice, "description: "+w.text(), "local: "+w.value("yes", "no", "On", "true", "y", "1"), "generation: "+w.value("2", "3", "03", "2.0"))
	}
	a, b := fmt.Sprint("a", w.number), fmt.Sprint("b", w.number)
	merge := h.Pick(w.Dice, "<<: *A", "<<: [*A, *B]", "<<: [*B, *A]", "<<: *A\n    <<: *B", "!!merge <<: *B", "<<: {local: yes}", `"<<": *A`)
	merge = strings.NewReplacer("A", a, "B", b).Replace(merge)
	return fmt.Sprintf("tokens:\n  - &%s {name: first, %s}\n  - &%s {name: second, %s}\n  - name: %s\n    %s\n    %s\n",
		a, fields(), b, fields(), w.text(), merge, h.Pick(w.Dice, fields(), "secret_file: {path: t, mode: "+w.value("0640", `"0400"`, "256")+"}"))
}

func (w writer) methods(key string) string {
	return fmt.Sprintf("auth_methods:\n  - name: m\n    type: jwt\n    config:\n      jwt_validation_pub_keys: [%q]\n"+
		"      bound_issuer: %s\n      clock_skew_leeway: %s\n      claim_mappings: {%s : team}\n",
		key, w.value("a", "1e3", "y"), w.value("60000000000", "0", "6.0e+10"), w.value("a", "42", "1e3"))
}

// Each text is given once as a file, and once as the arguments of a task.
func TestAFileIsReadAsTheSameTextInATask(t *testing.T) {
	key := h.NewKey(t, nil, "issuer").Public
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		c := h.Start(t, h.Options{})
		c.Folder = a.Home
		a.Use(c)
		play := "- hosts: all\n  tasks:\n"
		var texts []string
		var fromFiles []h.Result
		dice := h.NewDice(27, uint64(len(a.Release))+uint64(a.Release[3]))
		const cases = 300
		for i := range cases {
			w := writer{dice, i, map[bool]string{true: "!unsafe"}[a.Release != h.OldAnsible]}
			text := h.Pick(dice, w.policies(), w.policies(), w.tokens(), w.tokens(), w.methods(key))
			h.WriteFile(t, filepath.Join(a.Home, "estate.yml"), text)
			result := c.Task("consul_acl_sync", "{src: estate.yml}").Check()
			if result.Get("failed").Bool() {
				h.Contains(t, result.Text("msg"), "src", "line ", ", column ")
				continue
			}
			texts, fromFiles = append(texts, text), append(fromFiles, result)
			play += "    - ignore_errors: true\n      keyward.consul.consul_acl_sync:\n"
			for line := range strings.Lines(text) {
				play += "        " + line
			}
		}
		t.Logf("%d of %d files are accepted", len(texts), cases)
		h.Equal(t, "files are often accepted, and often refused", len(texts) > cases/3 && len(texts) < cases*5/6, true)

		fromTasks := a.Playbook(play, "--check", "--diff").OK().Results
		h.Equal(t, "results", len(fromTasks), len(texts))
		for i, fromTask := range fromTasks {
			for _, field := range []string{"checksum", "diff.#.after"} {
				if got, want := fromFiles[i].Lines(field), fromTask.Lines(field); got != want {
					t.Errorf("for\n%sthe file's %s is\n%s\nand the task's is\n%s\n%s", texts[i], field, got, want, fromTask.Text("msg"))
					break
				}
			}
		}
	})
}
