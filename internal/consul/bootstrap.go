package consul

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/consul/api"
	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// Bootstrapping is what came of making sure that a cluster is bootstrapped.
type Bootstrapping struct {
	// Token is the management token that was made, or that in check mode would be.
	// It is set even after an error, because the cluster's one bootstrap has then been used.
	Token *acl.Token
	// Guessed is true if check mode could not learn the cluster's state.
	Guessed bool
	// ResetIndex is what Consul asks for before it bootstraps again. It is 0 unless Consul has refused a bootstrap.
	ResetIndex uint64
}

// rivalWait is how long a run that lost the race to bootstrap waits for the winner to set the secret.
const rivalWait = 3 * time.Second

var errWrongSecret = errors.New("the cluster is bootstrapped already, and does not know the given secret " +
	"(bootstrap_secret, or the content of secret_file); give the one that it was bootstrapped with")

// Bootstrap bootstraps the cluster unless that has been done. If a secret is given,
// it succeeds only if that secret is then a management token's.
func (c *Client) Bootstrap(ctx context.Context, secret string, check bool) (Bootstrapping, error) {
	c.datacenter = "" // Consul bootstraps the agent's own datacenter, whatever a request says
	if err := c.locate(ctx); err != nil {
		return Bootstrapping{}, err
	}
	if err := c.checkScopes(ctx); err != nil {
		return Bootstrapping{}, err
	}
	if works, err := c.isManagementSecret(ctx, secret); works || err != nil {
		return Bootstrapping{}, err
	}
	state, err := c.bootstrapState(ctx)
	switch {
	case err != nil:
		return Bootstrapping{}, err
	case state == callerKnown && (secret == "" || check || c.secondary):
		return Bootstrapping{}, c.awaitRival(ctx, secret)
	case c.secondary:
		return Bootstrapping{}, fmt.Errorf("the agent at %s is in a secondary datacenter, and only the primary "+
			"can be bootstrapped; set host to an agent in %s", c.address, c.primary)
	case check:
		return predictBootstrap(state, secret)
	}
	// A bootstrapped cluster gets the request too, since only that shows whether it has a reset file.
	return c.sendBootstrap(ctx, secret)
}

func predictBootstrap(state bootstrapState, secret string) (Bootstrapping, error) {
	switch {
	case state == bootstrapped && secret != "":
		return Bootstrapping{}, errWrongSecret
	case state == bootstrapped:
		return Bootstrapping{}, nil
	}
	token := managementToken("Bootstrap Token (Global Management)", secret)
	return Bootstrapping{Token: token, Guessed: state == undisclosed}, nil
}

// ResetAdvice says how a cluster whose management token is lost can be bootstrapped again.
func (b Bootstrapping) ResetAdvice() string {
	if b.ResetIndex == 0 {
		return ""
	}
	return fmt.Sprintf(". If that is lost, write the reset index %d into the file acl-bootstrap-reset "+
		"in the leader's data_dir, and run the task again", b.ResetIndex)
}

var resetIndex = regexp.MustCompile(`reset index: (\d+)`)

func refusedBootstrap(refusal error) Bootstrapping {
	var refused Bootstrapping
	status, _ := errors.AsType[api.StatusError](refusal)
	if match := resetIndex.FindStringSubmatch(status.Body); match != nil {
		refused.ResetIndex, _ = strconv.ParseUint(match[1], 10, 64) // it has only digits
	}
	return refused
}

// sendBootstrap gives no token if the cluster was bootstrapped already.
func (c *Client) sendBootstrap(ctx context.Context, secret string) (Bootstrapping, error) {
	// If we choose the secret ourselves, it survives a lost answer.
	sent := cmp.Or(secret, uuid.NewString())
	c.secrets.Hide(sent)
	answer, err := c.do(ctx, request{
		method:      http.MethodPut,
		path:        "/v1/acl/bootstrap",
		body:        object{"BootstrapSecret": sent},
		secret:      new(""),
		unscoped:    true,
		verify:      isObject,
		findCreated: func(ctx context.Context) (gjson.Result, error) { return c.selfJSON(ctx, sent) },
	})
	alreadyDone, answerLost := says(err, "no longer allowed"), errors.Is(err, acl.ErrUnconfirmed)
	refused := refusedBootstrap(err)
	switch {
	case alreadyDone && answerLost:
		return refused, errors.New("the answer to the bootstrap was lost, and the cluster is bootstrapped now, " +
			"with a secret that this task does not have" + refused.ResetAdvice())
	case alreadyDone:
		err := c.awaitRival(ctx, secret)
		if errors.Is(err, errWrongSecret) {
			err = fmt.Errorf("%w%s", err, refused.ResetAdvice())
		}
		return refused, err
	case answerLost:
		return refused, fmt.Errorf("%w. The cluster may be bootstrapped all the same; "+
			"a rerun with bootstrap_secret tells", err)
	case err != nil:
		return refused, err
	}
	token := decodeToken(answer)
	c.secrets.Hide(token.Secret)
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

// isManagementSecret reports whether the server knows a secret. It fails if that is the secret of a lesser token.
func (c *Client) isManagementSecret(ctx context.Context, secret string) (bool, error) {
	if secret == "" {
		return false, nil
	}
	token, err := c.self(ctx, secret)
	if token != nil && !token.IsManagement() {
		return false, fmt.Errorf("the given secret is that of %s, which is no management token; "+
			"give the one that the cluster was bootstrapped with", acl.Title(token))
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
	_, err := c.do(ctx, request{path: "/v1/acl/token/self", secret: caller, unscoped: true})
	switch {
	case err == nil && c.secret != acl.Anonymous:
		return callerKnown, nil
	case err != nil && !isMissing(err):
		return undisclosed, err
	case !says(err, "token does not exist"):
		return undisclosed, nil
	}
	_, err = c.do(ctx, request{path: "/v1/acl/policies", secret: caller, unscoped: true})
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

// awaitRival waits for a secret to work, because another run that has just bootstrapped may still be setting it.
func (c *Client) awaitRival(ctx context.Context, secret string) error {
	if secret == "" {
		return nil
	}
	deadline := time.Now().Add(min(rivalWait, c.timeout))
	for {
		if works, err := c.isManagementSecret(ctx, secret); works || err != nil {
			return err
		}
		if time.Now().After(deadline) || pause(ctx, 100*time.Millisecond) != nil {
			return errWrongSecret
		}
	}
}

// replace does for releases before 1.15 what BootstrapSecret does for later ones.
// Even with an error, it returns the token that works.
func (c *Client) replace(ctx context.Context, temporary *acl.Token, secret string) (*acl.Token, error) {
	c.secret = temporary.Secret
	c.credential = diag.Plain("bootstrap token")
	stored, err := c.Write(ctx, acl.Change{After: managementToken(temporary.Description, secret)})
	if err != nil {
		return temporary, fmt.Errorf("the cluster is bootstrapped, but with a secret of the server's choosing, "+
			"which this task hands over; making a token with the given one failed: %w", err)
	}
	token := stored.(*acl.Token)
	c.secret = secret
	if _, err := c.Write(ctx, acl.Change{Before: temporary}); err != nil {
		return token, fmt.Errorf("the cluster is bootstrapped with the given secret, "+
			"but the interim management token %s is left; delete it: %w", temporary.ID, err)
	}
	return token, nil
}
