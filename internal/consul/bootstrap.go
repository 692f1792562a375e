package consul

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"keyward/internal/acl"
)

// Bootstrapping is what came of making sure that a cluster is bootstrapped.
type Bootstrapping struct {
	// Token is the management token that was made, or in check mode would be.
	// It is set even after an error, since the one bootstrap is then spent.
	Token *acl.Token
	// Guessed is true where check mode could not learn the cluster's state.
	Guessed bool
}

// rivalWait is how long a run that lost the race waits for the winner to set the secret.
const rivalWait = 3 * time.Second

var errWrongSecret = errors.New("the cluster is bootstrapped already, and does not know the given secret " +
	"(bootstrap_secret, or the content of secret_file); give the one that it was bootstrapped with")

// Bootstrap bootstraps the cluster unless that is done. With a secret, it ends well
// only if that secret is a management token's.
func (c *Client) Bootstrap(ctx context.Context, secret string, check bool) (Bootstrapping, error) {
	c.datacenter = "" // Consul bootstraps the agent's own, whatever a request says
	if err := c.Locate(ctx); err != nil {
		return Bootstrapping{}, err
	}
	if works, err := c.manages(ctx, secret); works || err != nil {
		return Bootstrapping{}, err
	}
	state, err := c.bootstrapState(ctx)
	switch {
	case err != nil:
		return Bootstrapping{}, err
	case state == callerKnown:
		return Bootstrapping{}, c.awaitRival(ctx, secret)
	case c.secondary:
		return Bootstrapping{}, fmt.Errorf("the agent at %s is in a secondary datacenter, and only the primary can be bootstrapped; set host to an agent in %s",
			c.address, c.primary)
	case check && state == bootstrapped && secret != "":
		return Bootstrapping{}, errWrongSecret
	case check && state == bootstrapped:
		return Bootstrapping{}, nil
	case check:
		return Bootstrapping{managementToken("Bootstrap Token (Global Management)", secret), state == undisclosed}, nil
	}
	// A bootstrapped cluster gets the request too, since only that shows whether it has a reset file.
	// A secret of our own choosing survives a lost answer.
	sent := cmp.Or(secret, uuid.NewString())
	c.conceal(sent)
	answer, err := c.do(ctx, request{
		method: http.MethodPut, path: "/v1/acl/bootstrap", body: object{"BootstrapSecret": sent}, secret: new(""), bare: true, verify: isObject,
		find: func(ctx context.Context) (gjson.Result, error) { return c.selfJSON(ctx, sent) },
	})
	switch spent := says(err, "no longer allowed"); {
	case spent && errors.Is(err, acl.ErrUnconfirmed):
		return Bootstrapping{}, errors.New("the answer to the bootstrap was lost, and the cluster is bootstrapped now; " +
			"if nobody has its secret, reset the ACL system with an acl-bootstrap-reset file and run the task again")
	case spent:
		return Bootstrapping{}, c.awaitRival(ctx, secret)
	case errors.Is(err, acl.ErrUnconfirmed):
		return Bootstrapping{}, fmt.Errorf("%w. The cluster may be bootstrapped all the same; a rerun with bootstrap_secret tells", err)
	case err != nil:
		return Bootstrapping{}, err
	}
	token := decodeToken(answer)
	c.conceal(token.Secret)
	if secret != "" && token.Secret != secret {
		token, err = c.replace(ctx, token, secret)
	}
	return Bootstrapping{Token: token}, err
}

func (c *Client) selfJSON(ctx context.Context, secret string) (gjson.Result, error) {
	token, err := c.self(ctx, secret)
	if token == nil {
		return gjson.Result{}, err
	}
	return gjson.Parse(token.Raw), nil
}

// manages reports whether the server knows a secret, and fails if it has too little power.
func (c *Client) manages(ctx context.Context, secret string) (bool, error) {
	if secret == "" {
		return false, nil
	}
	token, err := c.self(ctx, secret)
	if token != nil && !token.IsManagement() {
		return false, fmt.Errorf("the given secret is that of %s, which is no management token; give the one that the cluster was bootstrapped with", acl.Title(token))
	}
	return token != nil, err
}

type bootstrapState int

const (
	undisclosed bootstrapState = iota
	untouched
	// bootstrapped is what the server says, and callerKnown is what a working token proves.
	bootstrapped
	callerKnown
)

// bootstrapState learns what can be learned without a write. Releases since 1.15 tell an
// unknown caller that there was no bootstrap, on any route but token/self. The same releases
// say "token does not exist" there, which is how their silence can be told from an older one's.
func (c *Client) bootstrapState(ctx context.Context) (bootstrapState, error) {
	caller := new(cmp.Or(c.secret, uuid.NewString()))
	_, err := c.do(ctx, request{path: "/v1/acl/token/self", secret: caller, bare: true})
	switch {
	case err == nil && c.secret != acl.Anonymous:
		return callerKnown, nil
	case err != nil && !isMissing(err):
		return undisclosed, err
	case !says(err, "token does not exist"):
		return undisclosed, nil
	}
	_, err = c.do(ctx, request{path: "/v1/acl/policies", secret: caller, bare: true})
	switch {
	case says(err, "must be bootstrapped"):
		return untouched, nil
	case isMissing(err):
		return bootstrapped, nil
	}
	return undisclosed, err
}

func managementToken(description, secret string) *acl.Token {
	return &acl.Token{
		Meta: acl.Meta{Description: description}, Secret: secret,
		Grants: acl.Grants{Policies: []acl.Link{{ID: acl.ManagementID, Name: "global-management"}}},
	}
}

func (c *Client) awaitRival(ctx context.Context, secret string) error {
	for deadline := time.Now().Add(min(rivalWait, c.timeout)); secret != ""; {
		if works, err := c.manages(ctx, secret); works || err != nil {
			return err
		}
		if time.Now().After(deadline) || pause(ctx, 100*time.Millisecond) != nil {
			return errWrongSecret
		}
	}
	return nil
}

// replace does for releases before 1.15 what BootstrapSecret does for later ones.
// It returns the token that works, also with an error.
func (c *Client) replace(ctx context.Context, interim *acl.Token, secret string) (*acl.Token, error) {
	c.secret, c.credential = interim.Secret, "bootstrap token"
	token := managementToken(interim.Description, secret)
	if err := c.Write(ctx, acl.Change{After: token}); err != nil {
		return interim, fmt.Errorf("the cluster is bootstrapped, but with a secret of the server's choosing, which this task hands over; "+
			"making a token with the given one failed: %w", err)
	}
	c.secret = secret
	if err := c.Write(ctx, acl.Change{Before: interim}); err != nil {
		return token, fmt.Errorf("the cluster is bootstrapped with the given secret, but the interim management token %s is left; delete it: %w", interim.ID, err)
	}
	return token, nil
}
