package logparse_test

import (
	"fmt"
	"strings"
	"testing"

	"keyward/internal/access/calls"
	"keyward/internal/query/logparse"
)

const accessor = "11111111-2222-4333-8444-555555555555"

// lines have the forms that Consul 1.8.7 and 1.16.4 write, with the end of the accessor and the needs that each gives.
var lines = map[string]string{
	`Permission denied: token with AccessorID '` + accessor + `' lacks permission 'acl:read'`:                                                 `55 read acl ""`,
	`403 (Permission denied: anonymous token lacks permission 'key:write' on "a b". The anonymous token is used implicitly)`:                  `02 write key "a b"`,
	`{"level":"error","msg":"token with AccessorID '` + accessor + `' lacks permission 'session:write' on \"n2\""}`:                           `55 write session "n2"`,
	`[ERROR] agent.http: Request error: method=GET url=/v1/kv/a%20b?token=<hidden> from=127.0.0.1:1 error="Permission denied"`:                `read key "a b"`,
	`[ERROR] agent.http: Request error: method=GET url=/v1/operator/keyring from=127.0.0.1:1 error="Reading keyring denied by ACLs"`:          `read keyring ""`,
	`[ERROR] agent.http: Request error: method=PUT url=/v1/agent/check/register error="Permission denied: Missing node:write on n2"`:          `write node "n2"`,
	`[WARN]  agent: Coordinate update blocked by ACLs: accessorID="anonymous token"`:                                                          `02 write node "n1"`,
	`[WARN]  agent: Node info update blocked by ACLs: node=` + accessor + ` accessorID=00000000-0000-0000-0000-000000000002`:                  `02 write node "n1"`,
	`[WARN]  agent: Service registration blocked by ACLs: service=web-1 accessorID=` + accessor:                                               `55 unknown`,
	`[WARN]  agent.server.internal: user event blocked by ACLs: event=deploy accessorID=`:                                                     `write event "deploy"`,
	`[DEBUG] agent.server.intentions: Intention creation denied due to ACLs: source=a destination=c accessorID=` + accessor:                   `55 write intention "c"`,
	`[DEBUG] agent.acl: dropping check service node from result due to ACLs: node=n2 service=db`:                                              `read node "n2" unknown`,
	`[ERROR] agent.client: RPC failed to server: method=Catalog.Register server=127.0.0.1:1 error="rpc error making call: Permission denied"`: `unknown`,
	`{"logger":"ACLClient","msg":"ACL check failed","err":"anonymous token lacks permission 'key:write' on \"a\""}`:                           `02 write key "a"`,
	`anonymous token lacks permission 'key:write' on "a" ctx={"op":"readACL"} namespace=prod`:                                                 `02 write key "a"`,
	`err="anonymous token lacks permission 'key:write' on \"a\\\"b\""`:                                                                        `02 write key "a\"b"`,
	`anonymous token lacks permission 'service:list' on "a"`:                                                                                  `02 unknown`,
	`anonymous token lacks permission 'key:write'... (truncated)`:                                                                             `02 unknown`,
	`msg="anonymous token lacks permission 'key:write'"`:                                                                                      `02 unknown`,
	`msg="anonymous token lacks permission 'key:write' on \"app/d"`:                                                                           `02 unknown`,
	`anonymous token lacks permission 'key:write' on "a"b"`:                                                                                   `02 unknown`,
	`Permission denied: Missing service:write on we...`:                                                                                       `unknown`,
	`error reading /v1/kv/a: Permission denied`:                                                                                               `unknown`,
	`[INFO]  agent.server: initializing ACLs`:                                                                                                 "none",
	`open /etc/web.conf: permission denied`:                                                                                                   "none",
}

func describe(line string) string {
	r, found := logparse.Parse(line)
	if !found {
		return "none"
	}
	mapping := r.Map(calls.Cluster{Node: "n1"})
	text := r.Accessor[max(0, len(r.Accessor)-2):]
	for _, need := range mapping.Needs {
		text += fmt.Sprintf(" %s %s %q", need.Level, need.Resource, need.Name)
	}
	if !mapping.WhyUnknown.IsEmpty() {
		text += " unknown"
	}
	return strings.TrimSpace(text)
}

func TestLines(t *testing.T) {
	for line, want := range lines {
		if got := describe(line); got != want {
			t.Errorf("%s\ngives %s, want %s", line, got, want)
		}
	}
}

func TestLogsAsPeopleSaveThem(t *testing.T) {
	const log = "method=GET url=/v1/connect/intentions/check?destination=a error=\"Permission denied\"\n" +
		"method=GET url=/v1/connect/intentions/check?destination=b error=\"Permission denied\"\n"
	for _, text := range []string{log, "\ufeff" + log, strings.ReplaceAll(log, "\n", "\r"), strings.ReplaceAll(log, " ", "\u00a0")} {
		if refusals, _, err := logparse.Read(strings.NewReader(text)); err != nil || len(refusals) != 2 {
			t.Errorf("%q gives %v, %v; want two refusals", text, refusals, err)
		}
	}
}

func FuzzLine(f *testing.F) {
	for line := range lines {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		const secret = "never-in-any-output"
		r, found := logparse.Parse("url=/v1/kv/a?token=" + secret + " " + line)
		mapping := r.Map(calls.Cluster{})
		if found && !strings.Contains(line, secret) && strings.Contains(fmt.Sprint(mapping, r.Call), secret) {
			t.Errorf("the token is shown in %v", mapping)
		}
	})
}
