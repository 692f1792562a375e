package audit_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"keyward/internal/access"
	"keyward/internal/acl/rules"
	h "keyward/tests/harness"
)

func TestHTMLReport(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	const markup = `</script><img src=x onerror="document.title=1">{{script}}`
	secrets := c.Task("consul_acl_sync", `{return_secrets: true,
		policies: [{name: shop, rules: [{key_prefix: shop/, policy: write}, {key: %q, policy: read}, {service: shop, policy: write}]},
			{name: freeze, rules: [{key_prefix: shop/, policy: deny}]}, {name: metrics, rules: [{keyring: read}]}],
		roles: [{name: storefront, policies: [shop]}],
		tokens: [{name: checkout, roles: [storefront]}, {name: frozen, roles: [storefront], policies: [freeze]}, {name: %[1]q, policies: [metrics]}]}`, markup).Run().OK()
	exposed := c.TokenWith("exposed", `key "a" { policy = "read" }`)
	c.Put("token", "{Description: copy of %s}", exposed)

	html := c.Keyward("audit", "--format", "html").Exits(0).Stdout
	h.Lacks(t, html, c.Root, exposed, secrets.Text("secrets.checkout"), secrets.Text("secrets.frozen"))
	p := browser(t, html)
	h.Contains(t, p.text("#findings"), "admin", "gossip key", markup)
	h.Contains(t, p.text("#rows"), "checkout", "frozen", markup)
	p.fill("search", "storefr")
	h.Contains(t, p.text("#rows"), "checkout", "frozen")
	h.Lacks(t, p.text("#rows"), markup, "anonymous")

	p.click(`#rows tr:first-child [title="key: write some"]`)
	h.Equal(t, "the panel's title", p.text("#panel-title"), "checkout")
	h.Contains(t, p.text("#paths .write"), "checkout", `role "storefront"`, `policy "shop"`, `key_prefix "shop/" { policy = "write" }`)
	h.Contains(t, p.text("#paths .read"), "<img src=x")
	h.Lacks(t, p.text("#paths"), `service "shop"`)
	p.click("#panel form button:last-child")
	p.click("#rows tr:last-child th button")
	h.Contains(t, p.text("#paths .beaten"), `It loses to key_prefix "shop/" { policy = "deny" } in policy "freeze"`)

	h.Equal(t, "the page", p.evaluate(`document.title + ", images: " + document.images.length`), "Consul ACL audit, images: 0")
}

func TestThePageAgreesWithTheServer(t *testing.T) {
	for stream, allow := range []bool{false, true} {
		t.Run(fmt.Sprint("default allow: ", allow), func(t *testing.T) {
			t.Parallel()
			c, d := h.Start(t, h.Options{DefaultAllow: allow}), h.NewDice(23, uint64(stream))
			secrets, questions := randomTokens(c, d), h.AllQuestions()
			if c.Since("1.13") {
				for _, resource := range []string{"mesh", "peering"} {
					questions = append(questions, h.Question{Access: "read", Resource: resource}, h.Question{Access: "write", Resource: resource})
				}
			}
			// A listing is judged by a real one elsewhere, and the page takes no empty name.
			questions = slices.DeleteFunc(questions, func(q h.Question) bool {
				return q.Access == "list" || q.Segment == "" && access.IsNamed(rules.Resource(q.Resource))
			})
			verdicts := map[string][]bool{}
			for name, secret := range secrets {
				verdicts[name] = c.Judge(secret, questions)
			}
			p, alone := pageOf(t, c), map[string]string{}
			for i, q := range questions {
				p.ask(q.Access, q.Resource, q.Segment)
				shown := strings.Split(p.text("#answers .allowed button"), "\n")
				for name := range secrets {
					h.Equal(t, fmt.Sprint(name, " may ", q), slices.Contains(shown, name), verdicts[name][i])
				}
				if q.Segment == "*" {
					continue // no one rule decides that
				}
				// The server must give the same verdict to a token that has only the rule which the panel shows as deciding.
				name := h.Pick(d, slices.Sorted(maps.Keys(secrets))...)
				p.evaluate(`openPanel(data.rows.find((row) => row.name === %s), %s, askedQuestion())`, name, q.Resource)
				rule := p.text("#panel-answer code")
				if alone[rule] == "" {
					alone[rule] = c.TokenWith(fmt.Sprint("alone", i), rule)
				}
				h.Equal(t, fmt.Sprint(name, " may ", q, " by ", rule), c.Judge(alone[rule], questions[i:i+1])[0], verdicts[name][i])
				h.Contains(t, p.text("#paths .deciding > code"), rule)
				p.evaluate(`byId("panel").close()`)
			}
			h.Equal(t, fmt.Sprint("many rules have decided: ", len(alone)), len(alone) > 15, true)
		})
	}
}

// randomTokens returns their secrets. Each has policies of its own, since Consul's cache would lend what it merges
// to other holders. They share only a large policy of keys.
func randomTokens(c *h.Consul, d h.Dice) map[string]string {
	large := `key_prefix "ab" { policy = "read" } key "b" { policy = "deny" }`
	for i := range 40 {
		large += fmt.Sprintf(` key "z%d" { policy = "write" }`, i)
	}
	c.API("PUT", "policy", map[string]string{"Name": "large", "Rules": large})
	secrets := map[string]string{}
	for i := range 25 {
		var links []map[string]string
		for j := range 1 + d.IntN(4) {
			name := fmt.Sprintf("p%d-%d", i, j)
			list := append(d.Rules(6, true), h.Some(d, 1, func() map[string]string {
				return map[string]string{h.Pick(d, "mesh", "peering"): h.Pick(d, "read", "write", "deny")}
			})...)
			c.API("PUT", "policy", map[string]string{"Name": name, "Rules": "# " + name + "\n" + h.HCL(list)})
			links = append(links, map[string]string{"Name": name})
		}
		name := fmt.Sprint("t", i)
		role := c.API("PUT", "role", map[string]any{"Name": name, "Policies": links[:1]})
		if d.IntN(2) == 0 {
			links = append(links, map[string]string{"Name": "large"})
		}
		token := map[string]any{"Description": name, "Policies": links[1:], "Roles": []any{map[string]string{"ID": role.Get("ID").Str}}}
		secrets[name] = c.API("PUT", "token", token).Get("SecretID").Str
	}
	return secrets
}

func TestThePanelFollowsTheEvaluator(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Write("acl.yml", `{policies: [
		{name: a, rules: [{service: x, policy: read, intentions: write}, {operator: write}, {service: y, policy: write}]},
		{name: b, rules: [{service: x, policy: write}, {mesh: read}, {service: y, policy: write, intentions: deny}]},
		{name: far, valid_datacenters: [dc2], rules: [{key: far, policy: read}]},
		{name: typo, verbatim: true, rules: 'key_prefx "secret/" { policy = "deny" }'},
		{name: tenant, rules: [{key_prefix: t/5d6a3b1c-1b7e-4c55-9d0a-6e2f8b1c4d77/, policy: write}]}],
		tokens: [{name: holder, policies: [a, b, far, typo, tenant]}],
		auth_methods: [{name: sso, type: jwt, config: {jwks_url: "https://127.0.0.1/keys", claim_mappings: {app: app}}}],
		binding_rules: [{name: apps, auth_method: sso, bind_type: service, bind_name: "app-${value.app}"}]}`)
	p := browser(t, c.Keyward("audit", "--format", "html", "--datacenter", "dc1", "acl.yml").Exits(0).Stdout)
	p.open("holder")
	h.Contains(t, p.text("#paths .void"), `key "far"`, "only in dc2")
	h.Contains(t, p.text("#paths .ignored"), `key_prefx "secret/"`)
	for tab, want := range map[string][2]string{
		"intention": {`service "x" { policy = "read" intentions = "write" }` + "\n" + `service "y" { policy = "write" intentions = "deny" }`, `service "y" { policy = "write" }` + "\n" + `service "x" { policy = "write" }`},
		"mesh":      {`mesh = "read"`, `operator = "write"`},
		"operator":  {`operator = "write"`, ""},
	} {
		p.click(chromedp.CSS(`#tabs [value="` + tab + `"]`))
		got := [2]string{p.text("#paths .deciding > code"), p.text("#paths .beaten > code")}
		h.Equal(t, "the rules that stand and fall for "+tab, fmt.Sprint(sortedLines(got[0]), sortedLines(got[1])), fmt.Sprint(sortedLines(want[0]), sortedLines(want[1])))
	}
	p.evaluate(`byId("panel").close()`)

	p.ask("write", "key", "t/5d6a3b1c-1b7e-4c55-9d0a-6e2f8b1c4d77/a")
	h.Contains(t, p.text("#answers .unknown"), "holder", "a name that this report masks")
	p.ask("write", "key", "t/other/a")
	h.Equal(t, "who can write another key", p.text("#answers"), "")
	p.ask("write", "service", "app-pay")
	h.Contains(t, p.text("#answers .unknown"), `logins to "sso"`, "the login's attributes")
}

func sortedLines(text string) []string { return slices.Sorted(strings.SplitSeq(text, "\n")) }

func TestTokensCanBeFoundAndToldApart(t *testing.T) {
	t.Parallel()
	c, issuer := h.Start(t, h.Options{}), h.NewKey(t, nil, "issuer")
	names := []string{"می\u200cخواهم", "שלום\u200f", `say "hi"`, `back\slash`}
	c.Task("consul_acl_sync", `{policies: [{name: p, rules: [{key: %s, policy: read}, {keyring: read}]}], tokens: [{name: named, description: for payroll, policies: [p]}],
		auth_methods: [{name: sso, type: jwt, config: %s}], binding_rules: [{name: b, auth_method: sso, bind_type: service, bind_name: web}]}`,
		h.JSON(strings.Join(names, "/")), h.JSON(issuer.JWTConfig())).Run().Changed()
	var accessors []string
	for i, description := range slices.Concat([]string{"twin", "twin", "twin", " "}, names) {
		accessors = append(accessors, c.API("PUT", "token", map[string]any{"Description": description, "Local": i == 2}).Get("AccessorID").Str)
	}
	class := func(job string) string {
		jwt := issuer.JWT(map[string]any{"exp": time.Now().Add(time.Hour).Unix()})
		_, token := c.Try("", "POST", "/v1/acl/login", map[string]any{"AuthMethod": "sso", "BearerToken": jwt, "Meta": map[string]string{"job": job}})
		return token.Get("AccessorID").Str
	}
	class("first")
	second := class("second")

	p := pageOf(t, c)
	found := func(search string) string {
		p.fill("search", search)
		return p.text("#rows th")
	}
	h.Contains(t, found(second), "login:sso")
	h.Contains(t, found(`"job":"second"`), "login:sso")
	h.Contains(t, found("payroll"), "named")
	h.Contains(t, found("twin"), accessors[0], accessors[1], accessors[2]+"\nlocal")
	h.Contains(t, found(accessors[3]), "(no description)")
	for _, name := range names {
		h.Contains(t, found(name), name, "named")
	}
	h.Contains(t, found("میخواهم"), names[0])
	p.open("payroll")
	h.Contains(t, p.text("#paths"), strings.Join(names, "/"))
}

// manyTokens has each write its own keys, and the first 15 a shared one, which two others are denied.
func manyTokens(t *testing.T, count int) page {
	var policies, tokens []string
	for i := range count {
		shared := ""
		if i < 17 {
			shared = `, {key_prefix: pay/, policy: write}` + map[bool]string{true: `, {key: pay/card, policy: deny}`}[i >= 15]
		}
		policies = append(policies, fmt.Sprintf("{name: p%d, rules: [{key_prefix: own%[1]d/, policy: write}, {service_prefix: s%[1]dx, policy: write}%s]}", i, shared))
		tokens = append(tokens, fmt.Sprintf("{name: token%dx, policies: [p%[1]d]}", i))
	}
	for i := range 30 {
		policies = append(policies, fmt.Sprintf("{name: unused%dx}", i))
	}
	file := h.WriteFile(t, filepath.Join(t.TempDir(), "acl.yml"), fmt.Sprintf("{policies: [%s], tokens: [%s]}", strings.Join(policies, ", "), strings.Join(tokens, ", ")))
	return browser(t, h.Output(t, h.Command(t, h.Binary(t), "audit", "--format", "html", file)))
}

func TestThePrintedPageIsWhole(t *testing.T) {
	t.Parallel()
	p := manyTokens(t, 63)
	printed := p.printed()
	_, matrix, _ := strings.Cut(printed, "Who has which access")
	for i := range 63 {
		h.Contains(t, printed, fmt.Sprintf(`service_prefix "s%dx"`, i))
		h.Contains(t, matrix, fmt.Sprintf("token%dx", i))
	}
	for i := range 30 {
		h.Contains(t, printed, fmt.Sprintf("unused%dx", i))
	}
	h.Lacks(t, printed, "Filtered", "Show more")

	p.ask("write", "key", "pay/card")
	p.fill("search", "token62x")
	printed = p.printed()
	h.Contains(t, printed, "Filtered: only what matches “token62x”", "Allowed: 15.")
	h.Equal(t, "the rules in the answer", strings.Count(printed, `allowed by key_prefix "pay/"`), 15)

	p.fill("ask-name", "")
	p.open("token16x")
	printed = p.printed()
	h.Equal(t, "how often the panel's rule is printed", strings.Count(printed, `key "pay/card"`), 1)
	h.Lacks(t, printed, "Findings")
}

func TestThePageByKeyboardAndInTheDark(t *testing.T) {
	t.Parallel()
	p := manyTokens(t, 300)
	enter := func(selector string) string {
		p.evaluate(`document.querySelector(%s).focus()`, selector)
		p.press("\r")
		return p.evaluate("document.activeElement.innerText")
	}
	h.Contains(t, enter(`#tiles [value="low"]`), "low")
	h.Contains(t, p.text("#findings-filter"), "low")
	for _, count := range []string{"250", "301"} {
		focused := enter("#rows-more button")
		h.Equal(t, "the focus is on the first new row, and not on "+focused, strings.Count(focused, "token"), 1)
		h.Equal(t, "the rows", p.evaluate(`byId("rows").childElementCount`), count)
	}
	enter("#rows tr:last-child button")
	h.Equal(t, "the focus after a tab", enter(`#tabs [value="key"]`), "key")
	p.press("\x1b")
	h.Equal(t, "the focus after the panel", p.evaluate("document.activeElement.innerText"), "token9x")

	background := func() string { return p.evaluate("getComputedStyle(document.body).backgroundColor") }
	h.Equal(t, "the light page", background(), "rgb(245, 247, 250)")
	p.prefersDark()
	h.Equal(t, "the dark page", background(), "rgb(18, 22, 28)")
}
