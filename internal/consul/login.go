package consul

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/hashicorp/consul/api"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/diag/redact"
	"keyward/internal/option/document"
)

// Login says how to get the caller's token from an auth method.
type Login struct {
	AuthMethod string
	// BearerToken is the proof of identity, such as a JWT. If it is empty, BearerTokenFile holds it.
	BearerToken, BearerTokenFile string
}

var bearerFileOption = diag.Either("login.bearer_token_file", "--bearer-token-file")

// logoutTimeout bounds the logout, which is made even after the task has been told to stop.
const logoutTimeout = 10 * time.Second

// resolve returns the login with its bearer token read and hidden.
func (l Login) resolve(secrets *redact.Secrets) (*Login, error) {
	if (l.BearerToken == "") == (l.BearerTokenFile == "") {
		return nil, errors.New("login: needs either bearer_token or bearer_token_file")
	}
	if l.BearerTokenFile != "" {
		content, err := document.ReadText(l.BearerTokenFile)
		if err != nil {
			return nil, diag.Errorf("%s: %w", bearerFileOption, err)
		}
		l.BearerToken = string(content)
	}
	l.BearerToken = strings.TrimSpace(l.BearerToken)
	if l.BearerToken == "" {
		return nil, diag.Errorf("%s: %s is empty; check the step that writes it", bearerFileOption, l.BearerTokenFile)
	}
	secrets.Hide(l.BearerToken)
	return &l, nil
}

// logIn trades the bearer token for the caller's token, if the task has a login.
func (c *Client) logIn(ctx context.Context) error {
	if c.login == nil {
		return nil
	}
	params := &api.ACLLoginParams{AuthMethod: c.login.AuthMethod, BearerToken: c.login.BearerToken}
	// A login that is cut off, or repeated after a lost answer, would leave a token that nobody can log out.
	answer, err := c.do(context.WithoutCancel(ctx), request{
		method: http.MethodPost,
		secret: new(""),
		once:   true,
		post: func(options *api.WriteOptions) (any, error) {
			token, _, err := c.api.ACL().Login(params, options)
			return token, err
		},
		verify: hasAccessor,
	})
	if err != nil {
		return c.explainLogin(err)
	}
	c.secret = answer.Get("SecretID").Str
	c.credential = diag.Textf("token of the login to %q", c.login.AuthMethod)
	c.loginAccessor = answer.Get("AccessorID").Str
	c.secrets.Hide(c.secret)
	return nil
}

func (c *Client) explainLogin(err error) error {
	status, answered := errors.AsType[api.StatusError](err)
	method := c.login.AuthMethod
	switch {
	case !answered || isGatewayRefusal(status) || passingFailure.MatchString(status.Body) || status.Code > 500:
		if errors.Is(err, acl.ErrUnconfirmed) {
			return diag.Errorf("login: %v. If a token was made all the same, it lasts until it expires", err)
		}
		return diag.Errorf("login: %w", err)
	case says(err, "ACL not found"):
		return diag.Errorf("login: Consul has no auth method %q in this datacenter; check %s",
			method, diag.Option("auth_method"))
	case says(err, "Permission denied"):
		return diag.Errorf("login: the auth method %q accepts the bearer token, but no binding rule gives it anything",
			method)
	}
	return diag.Errorf("login: Consul refused the login to %q (%s); check the bearer token", method, shorten(status.Body))
}

// Close logs out, if Open logged in.
func (c *Client) Close(ctx context.Context) error {
	accessor := c.loginAccessor
	if accessor == "" {
		return nil
	}
	c.loginAccessor = ""
	_, err := c.do(context.WithoutCancel(ctx), request{
		method:  http.MethodPost,
		timeout: min(c.timeout, logoutTimeout),
		post: func(options *api.WriteOptions) (any, error) {
			_, err := c.api.ACL().Logout(options)
			return nil, err
		},
	})
	if err != nil && !says(err, "ACL not found") {
		return diag.Errorf("login: could not log out, so the token with the accessor %s works "+
			"until it expires or is deleted: %w", accessor, err)
	}
	return nil
}
