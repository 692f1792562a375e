package harness

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// Printed is what came of a command.
type Printed struct {
	tb             testing.TB
	Stdout, Stderr string
	Status         int
}

// Keyward runs the binary in the server's Folder, with its management token unless Env has another.
func (c *Consul) Keyward(args ...string) Printed {
	c.tb.Helper()
	return c.KeywardWithInput("", args...)
}

// KeywardWithInput is Keyward with a text on standard input.
func (c *Consul) KeywardWithInput(input string, args ...string) Printed {
	c.tb.Helper()
	var stdout, stderr bytes.Buffer
	cmd := Command(c.tb, append([]string{Binary(c.tb)}, args...)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Folder, strings.NewReader(input), &stdout, &stderr
	cmd.Env = append(cmd.Env, fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", c.Port), "CONSUL_HTTP_TOKEN="+c.Root)
	cmd.Env = append(cmd.Env, c.Env...)
	_ = cmd.Run() // the status is returned
	return Printed{c.tb, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Write puts a file into the server's Folder, which it makes if there is none yet.
func (c *Consul) Write(name, content string, values ...any) {
	c.tb.Helper()
	if c.Folder == "" {
		c.Folder = c.tb.TempDir()
	}
	WriteFile(c.tb, filepath.Join(c.Folder, name), strings.ReplaceAll(fill(content, values), "\t", "  "))
}

// Read reads a file in the server's Folder.
func (c *Consul) Read(name string) string {
	c.tb.Helper()
	return ReadFile(c.tb, filepath.Join(c.Folder, name))
}

// Exits fails the test unless the command ended with a status, and printed some words.
func (p Printed) Exits(status int, words ...string) Printed {
	p.tb.Helper()
	if p.Status != status {
		p.tb.Fatalf("got the status %d, want %d:\n%s%s", p.Status, status, p.Stdout, p.Stderr)
	}
	Contains(p.tb, p.Stdout+p.Stderr, words...)
	return p
}

// JSON is the output of --format json.
func (p Printed) JSON() Result { return Result{gjson.Parse(p.Stdout), p.tb} }

// LogIn makes a real login with a JWT that has some claims. It returns no secret if the server refuses.
func (a *Agent) LogIn(method string, issuer *Key, claims map[string]any) (secret string) {
	a.tb.Helper()
	_, token := a.Try("", "POST", "/v1/acl/login", map[string]string{"AuthMethod": method, "BearerToken": issuer.JWT(claims)})
	return token.Get("SecretID").Str
}

// JWTConfig is the config of an auth method that trusts a key, and that maps some claims to their own names.
func (k *Key) JWTConfig(claims ...string) map[string]any {
	mappings := map[string]string{}
	for _, claim := range claims {
		mappings[claim] = claim
	}
	return map[string]any{"jwt_validation_pub_keys": []string{k.Public}, "jwt_supported_algs": []string{"ES256"}, "claim_mappings": mappings}
}

// Clear deletes by hand all that is not built in, apart from the management token.
func (a *Agent) Clear() {
	a.tb.Helper()
	root := a.Get("token/self").Get("AccessorID").Str
	for _, name := range a.Get("auth-methods").Get("#.Name").Array() {
		a.API("DELETE", "auth-method/"+name.Str, nil)
	}
	for kind, list := range map[string]string{"token": "tokens", "role": "roles", "policy": "policies"} {
		for _, entry := range a.Get(list).Array() {
			if id := entry.Get("ID").Str + entry.Get("AccessorID").Str; id != root && !strings.HasPrefix(id, "00000000-0000-0000") {
				a.API("DELETE", kind+"/"+id, nil)
			}
		}
	}
	a.Put("token/00000000-0000-0000-0000-000000000002", "{Description: Anonymous Token}")
}
