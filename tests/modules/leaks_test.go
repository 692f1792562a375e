package modules_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"keyward/internal/option"
	"keyward/modules"
	h "keyward/tests/harness"
)

// withoutDocumentedSecrets is a result without the values of the fields that may hold a secret.
func withoutDocumentedSecrets(result h.Result) string {
	output, _ := result.Value().(map[string]any)
	delete(output, "secrets")
	if _, isText := output["token"].(string); isText {
		delete(output, "token")
	}
	for _, field := range []string{"token", "result"} {
		if token, ok := output[field].(map[string]any); ok {
			delete(token, "SecretID")
			delete(token, "ID")
		}
	}
	return h.JSON(output)
}

// placements returns a copy of the arguments for each place, at any depth, where an option can hold text.
func placements(options []option.Option, args map[string]any, text string) (all []map[string]any) {
	for _, o := range options {
		with := func(value any) {
			placed := maps.Clone(args)
			if placed == nil {
				placed = map[string]any{}
			}
			placed[o.Name] = value
			all = append(all, placed)
		}
		list, _ := args[o.Name].([]any)
		first, _ := args[o.Name].(map[string]any)
		if len(list) > 0 {
			first, _ = list[0].(map[string]any)
		}
		switch {
		case o.Secret:
		case o.Name == "host": // the task would ask the name servers for it
			with("unix:///nonexistent/" + text)
		case o.Value.Type == option.ListName:
			with([]any{text})
			for _, element := range placements(o.Value.Options, first, text) {
				with([]any{element})
			}
		default:
			with(text)
			with(map[string]any{text: text})
			for _, mapping := range placements(o.Value.Options, first, text) {
				with(mapping)
			}
		}
		if o.Name == "rules" {
			with([]any{map[string]any{"key": text, "policy": "read"}})
			with(fmt.Sprintf(`key "%s" { policy = "%[1]s" }`, text))
			with(fmt.Sprintf(`key "%s" { policy = "read" } # %[1]s`, text))
		}
	}
	return all
}

func TestASecretInAnyOtherOptionIsNeverShown(t *testing.T) {
	t.Parallel()
	config, _ := h.Kubernetes(t)
	tasks := map[string]string{
		"consul_acl":           "{name: NAME, token: SECRET}",
		"consul_token":         "{name: NAME, secret_id: SECRET, service_identities: [web]}",
		"consul_policy":        "{name: NAME, mgmt_token: SECRET}",
		"consul_role":          "{name: NAME, mgmt_token: SECRET}",
		"consul_auth_method":   "{name: NAME, type: kubernetes, config: " + config + ", mgmt_token: SECRET}",
		"consul_binding_rule":  "{name: NAME, auth_method: m, bind_type: service, bind_name: web, mgmt_token: SECRET}",
		"consul_acl_bootstrap": "{bootstrap_secret: SECRET, mgmt_token: SECRET}",
		"consul_agent_token":   "{type: agent, secret_id: SECRET}",
		"consul_intention":     "{source: NAME, destination: db, action: allow, mgmt_token: SECRET}",
		"consul_acl_audit":     "{mgmt_token: SECRET}",
		"consul_acl_info":      "{mgmt_token: SECRET}",
		"consul_acl_access":    "{who_can: {access: read, key: a}, expect: [{token: anonymous, cannot: read, key: a}], mgmt_token: SECRET}",
		"consul_acl_sync": `{policies: [{name: NAME}], roles: [{name: NAME}], tokens: [{name: NAME, service_identities: [web]}], mgmt_token: SECRET,
			binding_rules: [{name: NAME, auth_method: m, bind_type: service, bind_name: web}], expect: [{token: anonymous, cannot: read, key: a}]}`,
	}
	for _, module := range modules.All() {
		t.Run(module.Name, func(t *testing.T) {
			t.Parallel()
			start := h.Start
			if module.Name == "consul_intention" {
				start = h.StartMesh
			}
			c := start(t, h.Options{})
			c.Folder = t.TempDir() // a relative secret_file goes here
			withMethod(t, c)
			task := c.Task(module.Name, tasks[module.Name])
			succeeded := 0
			for i, args := range placements(module.Options(), task.Args, "SECRET") {
				secret := uuid.NewString()
				if args["mgmt_token"] == "SECRET" {
					c.Put("token", "{SecretID: %s, Policies: [{Name: global-management}]}", secret)
				}
				task.Args = h.YAML(t, strings.NewReplacer("SECRET", secret, "NAME", fmt.Sprint("n", i)).Replace(h.JSON(args)))
				if _, given := task.Args["timeout"]; !given {
					task.Args["timeout"] = 1
				}
				result := task.Run()
				if strings.Contains(withoutDocumentedSecrets(result), secret) {
					t.Errorf("%s shows its secret:\n%s", h.JSON(args), result.Raw)
				}
				if !result.Get("failed").Bool() {
					succeeded++
				}
			}
			h.Equal(t, "some of the tasks succeed", succeeded > 0, true)
		})
	}
}

func TestANameThatIsTheSecretIsShownNowhere(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		secrets := []string{uuid.NewString()}
		if !c.Since("1.11") {
			secrets = append(secrets, "some_client_token")
		}
		for _, secret := range secrets {
			made := c.Task("consul_acl", "{name: %s, token: %[1]s, rules: [{key: a, policy: read}]}", secret).Converges()
			made.Has("token", secret).Warns("holds the token's secret")
			c.Verdicts(secret, "can read key a")
			for _, result := range []h.Result{
				made,
				c.Task("consul_acl_access", "{who_can: {access: read, key: a}}").Holds(),
				c.Task("consul_acl_info", "{}").Holds(),
				c.Task("consul_acl_sync", "{unmanaged: warn}").Holds(),
				c.Task("consul_acl", "{token: %s, rules: [{key: b, policy: read}]}", secret).Converges(),
			} {
				h.Lacks(t, withoutDocumentedSecrets(result), secret)
			}
			h.Lacks(t, c.Get("policies").Raw, secret)
			h.Lacks(t, withoutDocumentedSecrets(c.Task("consul_acl", "{token: %s, state: absent}", secret).Converges()), secret)
		}
	})
}

func TestAMalformedSecretIsReportedByItsPositionOnly(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	secret := uuid.NewString()
	for _, mistake := range []string{"secret_id:", "secret_id: *", "secret_id: !"} {
		src := h.WriteFile(t, filepath.Join(t.TempDir(), "estate.yml"), "tokens:\n  - {name: a, "+mistake+secret+" }\n")
		h.Lacks(t, c.Task("consul_acl_sync", "{src: %s}", src).Run().Fails("src", "line 2").Raw, secret[:8], secret[24:])
	}
}

func TestADamagedEstateFileNeverShowsItsSecret(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	const secret = "5ec4e7ab-91d3-4c60-b8f2-7a6e0d9c3b15"
	files := [][2]string{
		{"block.yml", "tokens:\n  - name: a\n    secret_id: " + secret + "\n    description: b\n"},
		{"flow.yml", "tokens:\n  - {name: a, secret_id: '" + secret + "', policies: []}\n"},
		{"first", "tokens:\n  - secret_id: \"" + secret + "\"\n    name: a\n"},
		{"estate.json", `{"tokens": [{"name": "a", "secret_id": "` + secret + `", "roles": []}]}`},
	}
	dice, refused := h.NewDice(11, 5), 0
	for range 400 {
		file := h.Pick(dice, files...)
		before, after, _ := strings.Cut(file[1], secret)
		for range 1 + dice.IntN(2) {
			if dice.IntN(3) > 0 {
				before = damage(dice, before, len(before)-dice.IntN(min(16, len(before))))
			} else {
				after = damage(dice, after, dice.IntN(4))
			}
		}
		src := h.WriteFile(t, filepath.Join(t.TempDir(), file[0]), before+secret+after)
		result := c.Task("consul_acl_sync", "{src: %s}", src).Check()
		linted, _ := h.Command(t, h.Binary(t), "lint", src).CombinedOutput() // it may fail
		if output := result.Raw + string(linted); strings.Contains(output, secret[:8]) || strings.Contains(output, secret[24:]) {
			t.Errorf("the secret of\n%s\nis in: %s", before+secret+after, output)
		}
		if result.Get("failed").Bool() {
			refused++
		}
	}
	h.Equal(t, "most of the files are refused", refused > 200, true)
}

// damage inserts, removes or replaces one character at an offset.
func damage(dice h.Dice, text string, offset int) string {
	characters := strings.Split(text, "")
	inserted := h.Pick(dice, strings.Split(" \t\n:,-*&!|>'\"#{}[]%@`=?\\x“\u00a0", "")...)
	offset = min(offset, len(characters))
	end := min(offset+1, len(characters))
	switch dice.IntN(3) {
	case 0:
		characters = slices.Insert(characters, offset, inserted)
	case 1:
		characters = slices.Delete(characters, offset, end)
	default:
		characters = slices.Replace(characters, offset, end, inserted)
	}
	return strings.Join(characters, "")
}
