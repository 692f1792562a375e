// Package learn_test lets real servers and real clients judge the table of calls, keyward why and keyward learn.
package learn_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"keyward/internal/access/calls"
	h "keyward/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

// cluster is a server whose agent is always called n1. The HCL that start takes goes into its acl block.
type cluster struct {
	*h.Consul
	t *testing.T
	// address is where send goes, and patience is how long a server among the clients has to do its job.
	address  string
	patience time.Duration
}

const gossipKey = "pUqJrVyVRj5jsiYEkM/tFQYfWyJIv4s3XkvDwy7Cu5s="

func start(t *testing.T, o h.Options, settings ...string) cluster {
	t.Helper()
	o.Root = uuid.NewString()
	o.HCL = fmt.Sprintf("node_name = \"n1\"\nconnect { enabled = true }\nencrypt = %q\nacl { %s tokens { agent = %q } }", gossipKey, o.HCL, o.Root)
	o.HCL += "\n" + strings.Join(settings, "\n")
	c := cluster{Consul: h.Start(t, o), t: t, patience: time.Minute}
	c.address = fmt.Sprint("127.0.0.1:", c.HTTPPort)
	h.Eventually(t, "the agent's own node", func() bool { return strings.Contains(c.send(c.Root, "GET /v1/catalog/node/n1").body, "lan_ipv4") })
	return c
}

type answer struct {
	status int
	body   string
}

// split cuts a call such as `PUT /v1/txn [...]` before its body.
func split(call string) (method, path, body string) {
	words := append(strings.SplitN(call, " ", 3), "")
	return words[0], words[1], words[2]
}

func (c cluster) send(secret, call string) answer {
	c.t.Helper()
	method, path, body := split(call)
	request, err := http.NewRequestWithContext(c.t.Context(), method, "http://"+c.address+path, strings.NewReader(body))
	h.Must(c.t, err)
	request.Header.Set("X-Consul-Token", secret)
	if strings.Contains(path, "monitor") && c.Consul != nil { // an old agent does not answer until it has a line to log
		defer time.AfterFunc(300*time.Millisecond, func() { c.Try("", "GET", "/v1/kv/refused", nil) }).Stop()
	}
	response, err := http.DefaultClient.Do(request)
	h.Must(c.t, err)
	defer response.Body.Close()
	if strings.Contains(path, "monitor") && response.StatusCode == http.StatusOK {
		return answer{status: response.StatusCode} // it never ends
	}
	text, err := io.ReadAll(response.Body)
	h.Must(c.t, err)
	return answer{response.StatusCode, string(text)}
}

// must makes a call with the management token, and returns the ID in its answer, if there is one.
func (c cluster) must(call string) string {
	c.t.Helper()
	a := c.send(c.Root, call)
	if a.status != http.StatusOK {
		c.t.Fatalf("%s: %d %s", call, a.status, a.body)
	}
	return gjson.Get(a.body, "AccessorID").Str + gjson.Get(a.body, "ID").Str
}

func typed(rules ...gjson.Result) (list []map[string]string) {
	for _, rule := range rules {
		entry := map[string]string{}
		rule.ForEach(func(key, value gjson.Result) bool { entry[key.Str] = value.Str; return true })
		delete(entry, "match")
		list = append(list, entry)
	}
	return list
}

// tokenWith returns the name and the secret of a new token with typed rules.
func (c cluster) tokenWith(rules []gjson.Result) (name, secret string) {
	name = "t" + strings.ReplaceAll(uuid.NewString(), "-", "")[:12]
	return name, c.TokenWith(name, h.HCL(typed(rules...)))
}

// keyward runs the command against the server, with a token.
func (c cluster) keyward(secret, stdin string, args ...string) (stdout, stderr string, status int) {
	c.t.Helper()
	var out, errs bytes.Buffer
	cmd := h.Command(c.t, append([]string{h.Binary(c.t)}, args...)...)
	cmd.Env = append(cmd.Env, fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", c.HTTPPort), "CONSUL_HTTP_TOKEN="+secret)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errs
	_ = cmd.Run() // the status is returned
	if secret != "" {
		h.Lacks(c.t, out.String()+errs.String(), secret)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

func (c cluster) why(token, call string) gjson.Result {
	c.t.Helper()
	method, path, body := split(call)
	stdout, stderr, status := c.keyward(c.Root, "", "why", "--format", "json", "--as", token, "--data", body, method, path)
	if status != 0 {
		c.t.Fatalf("why %s: %s%s", call, stdout, stderr)
	}
	return gjson.Parse(stdout)
}

var refusal = regexp.MustCompile(`(?i)permission denied|denied (by|due to) ACLs`)

// outcomeOf compares an answer with the one that the management token gets, if its rows can be missing.
func outcomeOf(got, whole answer, hasRows bool) string {
	switch {
	case got.status >= http.StatusBadRequest && refusal.MatchString(got.body):
		return "denied"
	case hasRows && got != whole:
		return "filtered"
	case got.status != whole.status:
		return fmt.Sprint(got)
	}
	return "allowed"
}

// judge makes a trial's call with exactly the predicted rules, and without each of them.
func (c cluster) judge(tr trial) (label string) {
	prepared := func() string {
		id := ""
		for _, call := range tr.before {
			if call == newQuery { // its name must be free
				c.send(c.Root, "DELETE /v1/query/"+gjson.Get(c.send(c.Root, "GET /v1/query").body, `#(Name=="stored").ID`).Str)
			}
			id = c.must(strings.ReplaceAll(call, "UNIQUE", uuid.NewString()[:8]))
		}
		return strings.NewReplacer("$ID", id, "UNIQUE", uuid.NewString()[:8]).Replace(tr.call)
	}
	predicted := c.why("anonymous", prepared())
	fix := predicted.Get("fix").Array()
	h.Equal(c.t, "the number of rules for "+tr.call+" "+predicted.Raw, len(fix), tr.rules)
	hasRows := strings.Contains(predicted.Get("needs.#.shortfall").Raw, "filtered")
	// The agent caches a certificate and then hands it to anybody, so the refusals come first.
	for without := len(fix) - 1; without >= -1; without-- {
		rules := fix
		if without >= 0 {
			rules = slices.Delete(slices.Clone(fix), without, without+1)
		}
		name, secret := c.tokenWith(rules)
		call := prepared()
		explained, got := c.why(name, call), c.send(secret, call)
		if !hasRows {
			call = prepared()
		}
		var whole answer
		if hasRows || without < 0 {
			whole = c.send(c.Root, call)
		}
		outcome := outcomeOf(got, whole, hasRows)
		if outcome != explained.Get("outcome").Str || (outcome == "allowed") != (without < 0) {
			c.t.Errorf("%s with %v is %s (%.200s), and the prediction is %s", call, rules, outcome, fmt.Sprint(got), explained.Get("outcome"))
		}
		if without < 0 && whole.status != http.StatusOK && whole.status != tr.status {
			c.t.Errorf("%s does not work at all: %.200s", call, fmt.Sprint(whole))
		}
		if without >= 0 {
			h.Equal(c.t, "the fix for "+call, explained.Get("fix").Raw, "["+fix[without].Raw+"]")
		}
	}
	method, path, _ := split(tr.call)
	call, err := calls.Parse(method + " " + path)
	h.Must(c.t, err)
	label, _, _ = strings.Cut(calls.Map(call, calls.Cluster{}).Label, "?")
	return label
}

func TestTheServerJudgesTheTable(t *testing.T) {
	t.Parallel()
	judged := map[string]bool{}
	c := start(t, h.Options{})
	for _, call := range fixture {
		c.must(call)
	}
	h.Eventually(t, "the agent's services", func() bool { return strings.Contains(c.send(c.Root, "GET /v1/health/checks/web").body, "web-ttl") })
	h.Eventually(t, "the event", func() bool { return strings.Contains(c.send(c.Root, "GET /v1/event/list").body, "deploy") })
	h.Eventually(t, "a coordinate", func() bool { return strings.Contains(c.send(c.Root, "GET /v1/coordinate/nodes").body, "ext") })
	for _, tr := range slices.Concat(keyTrials, catalogTrials, agentTrials, meshTrials, operatorTrials, aclTrials(h.NewKey(t, nil, "issuer").Public)) {
		if tr.since == "" || c.Since(tr.since) {
			judged[c.judge(tr)] = true
		}
	}
	for _, route := range calls.Table() {
		for method := range strings.FieldsSeq(route.Methods) {
			isExpected := !route.OnlyRead && (route.Since == "" || c.Since(route.Since))
			h.Equal(t, "the server has judged "+method+" "+route.Path, judged[method+" "+route.Path], isExpected)
		}
	}
}

func TestListingsWithAKeyListPolicy(t *testing.T) {
	t.Parallel()
	c := start(t, h.Options{HCL: "enable_key_list_policy = true"})
	c.must("PUT /v1/kv/app/a 1")
	c.judge(try("GET /v1/kv/app/?recurse", 2))
	c.judge(try("GET /v1/kv/app/?keys", 2))
}
