package modules_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

func TestLogin(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	issuer := h.NewKey(t, nil, "issuer")
	c.Task("consul_acl_sync", `{roles: [{name: admin, policies: [global-management]}],
		auth_methods: [{name: ci, type: jwt, config: {jwt_validation_pub_keys: [%q], claim_mappings: {job: job}}}],
		binding_rules: [{name: deploy, auth_method: ci, selector: value.job == deploy, bind_type: role, bind_name: admin}]}`, issuer.Public).Run().OK()
	jwt := issuer.JWT(map[string]any{"job": "deploy"})
	login := func(method, proof string) string {
		return fmt.Sprintf("mgmt_token: null, login: {auth_method: %s, %s}", method, proof)
	}
	good := login("ci", "bearer_token: "+jwt)
	tokens := c.Count("tokens")
	c.Env = []string{"CONSUL_HTTP_TOKEN=not-the-one"}

	c.Task("consul_policy", "{name: a, %s}", good).Converges()
	c.Task("consul_policy", "{name: a, %s}", login("ci", "bearer_token_file: "+h.WriteFile(t, filepath.Join(t.TempDir(), "jwt"), "\ufeff"+jwt+"\r\n"))).Holds()
	c.Task("consul_acl_info", "{%s}", good).Run().OK()
	c.Task("consul_acl_access", "{show: anonymous, %s}", good).Run().OK()
	c.Task("consul_agent_token", "{type: default, secret_id: anonymous, %s}", good).Run().OK()
	c.Task("consul_role", "{name: r, policies: [nowhere], %s}", good).Run().Fails("does not exist")
	c.Task("consul_role", "{name: admin, policies: [], %s}", good).Refuses("lock out")

	forged := h.NewKey(t, nil, "forger").JWT(map[string]any{"job": "deploy"})
	for options, want := range map[string]string{
		login("nope", "bearer_token: "+jwt):                                      `no auth method "nope"`,
		login("ci", "bearer_token: "+forged):                                     "check the bearer token",
		login("ci", "bearer_token: "+issuer.JWT(map[string]any{"job": "other"})): "no binding rule",
		login("ci", "bearer_token_file: /nowhere"):                               "login.bearer_token_file",
		login("ci", ""): "either bearer_token or bearer_token_file",
		"login: {auth_method: ci, bearer_token: " + jwt + "}": "keep one",
	} {
		h.Lacks(t, c.Task("consul_policy", "{name: b, %s}", options).Run().Fails(want).Raw, jwt, forged)
	}
	h.Equal(t, "tokens after all those logins", c.Count("tokens"), tokens)

	refuse := func(path string, afterServer bool) {
		c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.URL.Path != path {
				server.ServeHTTP(w, r)
				return
			}
			if afterServer {
				server.ServeHTTP(httptest.NewRecorder(), r)
			}
			w.WriteHeader(http.StatusBadGateway)
		})
	}
	refuse("/v1/acl/logout", false)
	c.Task("consul_policy", "{name: a, timeout: 1, %s}", good).Holds().Warns("could not log out", "accessor")
	refuse("/v1/acl/login", true)
	c.Task("consul_policy", "{name: a, %s}", good).Run().Fails("If a token was made all the same")
	h.Equal(t, "tokens after a failed logout and a lost answer", c.Count("tokens"), tokens+2)
}

func TestGateway(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	key := base64.StdEncoding.EncodeToString([]byte("the gateway's key"))
	gateway := func(guards func(*http.Request) bool, status int, body string) {
		c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if given := r.Header.Get("X-Gate"); guards(r) && given != "Key "+key {
				http.Error(w, strings.ReplaceAll(body, "GIVEN", given), status)
				return
			}
			server.ServeHTTP(w, r)
		})
	}
	everything := func(*http.Request) bool { return true }
	writes := func(r *http.Request) bool { return r.Method != http.MethodGet }
	for _, tt := range []struct {
		guards func(*http.Request) bool
		status int
		body   string
	}{
		{everything, 401, ""}, {everything, 403, "Permission denied"}, {everything, 302, "<a href=/sign-in>"},
		{writes, 403, "<html>Forbidden</html>"}, {writes, 403, "bad credential GIVEN"},
	} {
		gateway(tt.guards, tt.status, tt.body)
		result := c.Task("consul_policy", "{name: a, headers: {X-Gate: Key wrong-%s}}", key).Run().Fails("a gateway or proxy", fmt.Sprint(tt.status), "headers")
		h.Lacks(t, result.Raw, "mgmt_token", key)
	}
	gateway(everything, 403, "")
	c.Task("consul_policy", `{name: a, headers: {X-Gate: "Key %s\n"}}`, key).Converges()
	for headers, want := range map[string]string{
		"{x-consul-token: a}": "give that secret as mgmt_token", `{X-Gate: "a\nb"}`: "several lines", `{"X-Gate: a": b}`: "a colon", `{X-Gate: ""}`: "is empty",
	} {
		c.Task("consul_policy", "{name: a, headers: %s}", headers).Refuses(want)
	}
}
