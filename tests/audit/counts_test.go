package audit_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/google/uuid"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	h "keyward/tests/harness"
)

// logIn makes tokens through the auth method sso. Each has its number in its description.
func logIn(t *testing.T, c *h.Consul, issuer *h.Key, team string, count int) []gjson.Result {
	jwt, tokens := issuer.JWT(map[string]any{"team": team}), make([]gjson.Result, count)
	var group errgroup.Group
	group.SetLimit(8)
	for i := range count {
		group.Go(func() error {
			_, tokens[i] = c.Try("", "POST", "/v1/acl/login", map[string]any{"AuthMethod": "sso", "BearerToken": jwt, "Meta": map[string]string{"job": fmt.Sprint(team, i)}})
			return nil
		})
	}
	h.Must(t, group.Wait())
	return tokens
}

func withTeams(t *testing.T) (*h.Consul, *h.Key) {
	c, issuer := h.Start(t, h.Options{}), h.NewKey(t, nil, "issuer")
	c.Task("consul_acl_sync", `{policies: [{name: admin, rules: [{acl: write}]}, {name: pay, rules: [{key_prefix: pay/, policy: write}, {keyring: read}]},
			{name: frozen, rules: [{key: pay/card, policy: deny}]}],
		roles: [{name: admin, policies: [admin]}, {name: pay, policies: [pay]}, {name: hollow}],
		auth_methods: [{name: sso, type: jwt, config: %s}], binding_rules: [{name: b, auth_method: sso, bind_type: role, bind_name: "${value.team}"}]}`,
		h.JSON(issuer.JWTConfig("team"))).Run().Changed()
	return c, issuer
}

// tokensIn adds up a list such as "a (3 tokens), b and 4 more".
func tokensIn(list string) (sum int) {
	list, more, _ := strings.Cut(strings.ReplaceAll(list, "\\", ""), " and ")
	_, _ = fmt.Sscan(more, &sum) // there may be none
	for name := range strings.SplitSeq(list, ", ") {
		count := 1
		_, number, _ := strings.Cut(name, "(")
		_, _ = fmt.Sscan(number, &count)
		sum += count
	}
	return sum
}

func TestEveryNumberOfTokensIsTheServers(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			c, issuer := withTeams(t)
			d, secrets := h.NewDice(32, seed), []string{c.Root}
			for range 60 {
				made := c.Put("token", "{Description: %s, Roles: [{Name: %s}]}", h.Pick(d, "twin", "twin", fmt.Sprint("t", d.IntN(40))), h.Pick(d, "admin", "pay"))
				secrets = append(secrets, made.Get("SecretID").Str)
			}
			for _, token := range slices.Concat(logIn(t, c, issuer, "admin", 2+d.IntN(40)), logIn(t, c, issuer, "pay", 2+d.IntN(200))) {
				secrets = append(secrets, token.Get("SecretID").Str)
			}
			admins, payers := 0, 0
			for _, secret := range secrets[1:] {
				verdicts := c.Judge(secret, []h.Question{{Access: "write", Resource: "acl"}, {Access: "write", Resource: "key", Segment: "pay/card"}})
				admins, payers = admins+map[bool]int{true: 1}[verdicts[0]], payers+map[bool]int{true: 1}[verdicts[1]]
			}

			// The management token is an administrator by a rule of its own, and so a finding of its own.
			for _, format := range []string{"text", "markdown"} {
				printed := c.Keyward("audit", "--format", format).Exits(0).Stdout
				_, ofAdmins, isFound := strings.Cut(printed, fmt.Sprintf("admin: %d tokens", admins))
				h.Equal(t, "the administrators are counted in "+printed, isFound, true)
				h.Equal(t, "the administrators that are listed", tokensIn(regexp.MustCompile(`They are: (.*)`).FindStringSubmatch(ofAdmins)[1]), admins)
				h.Equal(t, "the holders that are listed", tokensIn(regexp.MustCompile(`Tokens: (.*)`).FindStringSubmatch(printed)[1]), payers)
			}
			p := pageOf(t, c)
			h.Contains(t, p.text("#findings h3"), fmt.Sprintf("%d tokens", admins))
			listed := strings.Split(p.evaluate(`[...document.querySelectorAll(".labelled")].filter((line) => line.firstChild.innerText === "Concerns")
				.map((line) => (line.querySelector("summary") ?? line.lastChild).innerText).join("\n")`), "\n")
			h.Equal(t, "the tokens that the page lists", fmt.Sprint(tokensIn(listed[0]), tokensIn(listed[1])), fmt.Sprint(admins, payers))
			h.Contains(t, p.text("#tiles"), fmt.Sprintf("%d\ntokens", c.Get("tokens").Get("#").Int()))
			p.ask("write", "key", "pay/card")
			h.Contains(t, p.text("#answer-summary"), fmt.Sprintf("Allowed: %d, and 1 further way in.", payers+1), fmt.Sprintf("could get it: %d, and 1", admins))
		})
	}
}

func (p page) isOnScreen(selector string) bool {
	return p.evaluate(`((box) => box.top >= 0 && box.bottom <= innerHeight + 1)(document.querySelector(%s).getBoundingClientRect())`, selector) == "true"
}

func TestOneOfTenThousandLoginsIsFound(t *testing.T) {
	t.Parallel()
	c, issuer := withTeams(t)
	tokens := logIn(t, c, issuer, "pay", 10_000)
	p := pageOf(t, c)
	p.ask("write", "key", "pay/card")
	h.Contains(t, p.text("#answer-summary"), "Allowed: 10,001")
	for _, width := range []int64{1280, 380} {
		h.Must(t, chromedp.Do(p.ctx, chromedp.EmulateViewport(width, 720)))
		for _, i := range []int{0, 5432, 9999} {
			accessor := tokens[i].Get("AccessorID").Str
			for _, search := range []string{accessor, fmt.Sprintf(`"pay%d"`, i)} {
				p.evaluate(`byId("panel").close()`)
				p.fill("search", search)
				h.Equal(t, "the rows", p.text("#rows .accessor"), accessor)
				h.Equal(t, "the row is on the screen", p.isOnScreen("#rows th"), true)
				p.open(search)
				h.Contains(t, p.text("#panel"), accessor, fmt.Sprintf(`"pay%d"`, i), `key_prefix "pay/"`)
				h.Equal(t, "its rules are on the screen", p.isOnScreen("#paths li"), true)
			}
		}
	}
}

func TestThePageSaysWhichQuestionItAnswers(t *testing.T) {
	t.Parallel()
	c, _ := withTeams(t)
	ticket := uuid.NewString()
	frozen := c.Put("token", "{Description: frozen, Policies: [{Name: pay}, {Name: frozen}], Roles: [{Name: hollow}]}").Get("SecretID").Str
	deep := c.TokenWith("deep", `key "pay/deep/x" { policy = "write" }`)
	c.Put("token", "{Description: for ticket %s}", ticket)
	c.Verdicts(frozen, "cannot write key pay/card")
	c.Verdicts(deep, "cannot write key pay/", "can write key pay/deep/x")
	c.Env = []string{"CONSUL_HTTP_TOKEN=" + c.TokenWith("auditor", `acl = "read"`)}
	p := pageOf(t, c)

	for caution, name := range map[string]string{"space": "pay/card ", "no wildcard": "pay/*", "To ask about a prefix": "pay/"} {
		p.ask("write", "key", name)
		h.Contains(t, p.text("#ask-caution"), caution)
	}
	p.ask("write", "key", "pay/")
	h.Lacks(t, p.text("#answers .allowed"), "deep")
	p.click("#ask-prefix")
	h.Contains(t, p.text("#answers .allowed"), "deep", "frozen")
	h.Equal(t, "the caution", p.text("#ask-caution"), "")
	p.click("#ask-prefix")

	p.ask("write", "key", "pay/card")
	p.open("frozen")
	h.Contains(t, p.text("#panel-answer"), `denied by key "pay/card" { policy = "deny" }`)
	h.Contains(t, p.text("#panel-facts"), "hollow")
	p.evaluate(`byId("panel").close()`)

	p.fill("search", "ticket "+ticket)
	h.Contains(t, p.text("#rows th"), "for ticket")
	p.fill("search", frozen)
	h.Contains(t, p.text("#rows-more"), "masks")

	// This is what a browser does after Back.
	p.evaluate(`(byId("search").value = "deep", dispatchEvent(new Event("pageshow")))`)
	h.Eventually(t, "the rows to follow the search", func() bool { return strings.HasPrefix(p.text("#rows th"), "deep") })
}

func TestTheFocusIsNeverUnderTheHeader(t *testing.T) {
	t.Parallel()
	p := manyTokens(t, 60)
	p.evaluate(`document.querySelector("#rows tr:last-child button").focus()`)
	for range 40 {
		h.Must(t, chromedp.Do(p.ctx, chromedp.KeyEvent("\t", chromedp.KeyModifiers(chromedp.ModifierShift))))
		h.Equal(t, "the focus is below the header, on "+p.evaluate("document.activeElement.innerText.slice(0, 20)"), p.evaluate(`document.activeElement.getBoundingClientRect().top >= document.querySelector("thead th").getBoundingClientRect().bottom`), "true")
	}
}

func TestAFindingNamesItsTrueCauseAndPlace(t *testing.T) {
	t.Parallel()
	c, issuer := withTeams(t)
	finding := func(query string) gjson.Result {
		return c.Task("consul_acl_audit", "{}").Holds().Get("findings.#" + query)
	}
	h.Contains(t, finding(`(id=="powerful")`).Get("logins").Raw, "sso", "pay")
	c.Verdicts(c.LogIn("sso", issuer, map[string]any{"team": "pay"}), "can write key pay/card")
	c.Keyward("audit").Exits(0, `Logins: logins to "sso"`)

	c.Put("token", "{Description: denied, Policies: [{Name: frozen}]}")
	h.Contains(t, finding(`(subject=="denied")`).Get("message").Str, "only deny")

	secret := uuid.NewString()
	accessor := c.Put("token", "{SecretID: %s, Description: %[1]s}", secret).Get("AccessorID").Str
	h.Equal(t, "the place", finding(`(id=="exposed-secret")`).Get("evidence.source").Str, "the description of the token with the ID "+accessor)

	replicates := c.TokenWith("dc2-replication", `acl = "write" operator = "write"`)
	c.TokenWith("postgres-replication", `key "a" { policy = "read" }`)
	c.Verdicts(replicates, "cannot read intention db")
	h.Equal(t, "the blind tokens", finding(`(id=="blind-replication")#.subject`).Raw, `["dc2-replication"]`)
	c.Task("consul_policy", "{name: dc2-replication, rules: [{acl: write}, {service_prefix: '', policy: read}]}").Run().Changed()
	c.Verdicts(replicates, "can read intention db")
	h.Equal(t, "the blind tokens", finding(`(id=="blind-replication")#.subject`).Raw, `[]`)
}
