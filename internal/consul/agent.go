package consul

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/diag"
)

// agentSlot is one of the tokens that an agent holds.
type agentSlot struct {
	// names are used in the URL and in the agent's acl-tokens.json. The newest comes first.
	names []string
	needs release.Behaviour
}

var agentSlots = map[string]agentSlot{
	"default":                          {names: []string{"default"}},
	"agent":                            {names: []string{"agent"}},
	"replication":                      {names: []string{"replication"}},
	"recovery":                         {names: []string{"agent_recovery", "agent_master"}},
	"config_file_service_registration": {[]string{"config_file_service_registration"}, release.RegistrationToken},
	"dns":                              {[]string{"dns"}, release.DNSToken},
}

// AgentToken is a secret for one of an agent's purposes. Only check mode may leave it empty.
type AgentToken struct {
	Type, Secret string
	// DataDir is the agent's data_dir on this host, or "".
	DataDir string
}

// Handover is what came of giving an agent a token.
type Handover struct {
	Changed bool
	// Compared is false if what the agent had could not be learned.
	Compared bool
	Warnings diag.List
	// comparedWithFile is true if the comparison was with the file in DataDir.
	comparedWithFile bool
}

// SetAgentToken gives the agent a token, unless it can be shown to have it.
func (c *Client) SetAgentToken(ctx context.Context, token AgentToken, check bool) (Handover, error) {
	var h Handover
	if err := c.openAgent(ctx); err != nil {
		return h, err
	}
	slot := agentSlots[token.Type]
	reason, err := c.agentLacks(ctx, acl.Feature{Name: "type: " + token.Type, Needs: slot.needs})
	switch {
	case err != nil:
		return h, err
	case reason != "":
		return h, errors.New(reason)
	case token.Secret == "":
		h.Changed = true
		h.Warnings.Warnf(diag.Path{"secret_id"},
			"is missing or a placeholder, which a real run refuses; "+
				"check mode assumes that an earlier task makes the token")
		return h, nil
	}

	exists, err := c.agentTokenExists(ctx, token)
	if err != nil {
		return h, err
	}
	if !exists {
		h.Warnings.Warnf(diag.Path{"secret_id"}, "Consul knows no token with this secret, "+
			"so the agent's requests with it will be refused until one exists")
	}
	current, err := c.currentAgentToken(ctx, token, exists, &h)
	if err != nil {
		return Handover{Warnings: h.Warnings}, err
	}
	if h.Compared && current == token.Secret {
		return h, nil
	}
	if !check {
		err = c.sendAgentToken(ctx, slot, token)
	}
	h.Changed = err == nil || errors.Is(err, acl.ErrUnconfirmed)
	if err == nil && !check && h.comparedWithFile {
		c.checkPersisted(token, &h)
	}
	return h, err
}

func (c *Client) agentTokenExists(ctx context.Context, token AgentToken) (bool, error) {
	if token.Type == "recovery" { // only the agent itself knows that one
		return true, nil
	}
	found, err := c.self(ctx, token.Secret)
	if found != nil || err != nil {
		return found != nil, err
	}
	return false, c.checkNotAnAccessor(ctx, token.Secret)
}

// checkNotAnAccessor looks in the list of tokens, because a read would put what may be a secret into the agent's log.
func (c *Client) checkNotAnAccessor(ctx context.Context, secret string) error {
	if !acl.IsUUID(secret) {
		return nil
	}
	tokens, err := c.listCurrentTokens(ctx)
	if isRefusal(err) { // setting an agent's token takes no acl:read
		return nil
	}
	if slices.ContainsFunc(tokens, func(o acl.Object) bool { return strings.EqualFold(o.Base().ID, secret) }) {
		return errors.New("secret_id: is a token's accessor, not its secret, so the agent would be left " +
			"with no working token; give the secret")
	}
	return err
}

// checkPersisted warns if the agent has just been given a token that is not in its supposed data_dir.
func (c *Client) checkPersisted(token AgentToken, h *Handover) {
	if persisted, err := readPersisted(token); err == nil && persisted != token.Secret {
		h.Warnings.Warnf(diag.Path{"data_dir"}, "the agent at %s did not store the token in %s, so that is not its "+
			"data_dir, and every run will report a change; give the data_dir from its configuration", c.address, token.DataDir)
	}
}

// openAgent is Open for a caller that may be the agent's recovery token, which no server knows.
func (c *Client) openAgent(ctx context.Context) error {
	err := c.Open(ctx)
	if errors.Is(err, errUnknownCaller) {
		if agent, agentErr := c.agent(ctx); agentErr == nil && agent.refusal == 0 {
			return nil
		}
	}
	return err
}

// currentAgentToken returns the secret that the agent has now. It sets h.Compared if that could be learned.
func (c *Client) currentAgentToken(ctx context.Context, token AgentToken, exists bool, h *Handover) (string, error) {
	if token.Type == "default" {
		// A request without a token is made with the agent's default one.
		answer, err := c.do(ctx, request{path: "/v1/acl/token/self", secret: new(""), unscoped: true, ownDatacenter: true})
		if err != nil && !isRefusal(err) {
			return "", err
		}
		// After a refusal, the agent has no token, or one that the server does not know. Ours may be such a one.
		if err == nil || exists {
			h.Compared = true
			return answer.Get("SecretID").Str, nil
		}
	}
	if token.DataDir == "" {
		return "", nil
	}
	return c.persistedAgentToken(ctx, token, h)
}

// persistedAgentToken reads the agent's own record, provided that the agent keeps it up to date.
func (c *Client) persistedAgentToken(ctx context.Context, token AgentToken, h *Handover) (string, error) {
	// An agent's own token may not read its configuration, and the attempt would put a refusal into its log.
	if c.callerIsNode && c.secret == token.Secret {
		h.Compared = true
		if err := c.checkDataDir(token.DataDir, ""); err != nil {
			return "", err
		}
		return readPersisted(token)
	}
	agent, err := c.agent(ctx)
	if err != nil {
		return "", err
	}
	if err := c.checkDataDir(token.DataDir, agent.Get("Config.NodeID").Str); err != nil {
		return "", err
	}
	config := agent.Get("DebugConfig")
	if !config.Get("ACLEnableTokenPersistence").Bool() && !config.Get("ACLTokens.EnablePersistence").Bool() {
		h.Warnings.Warnf(diag.Path{"data_dir"}, "the agent does not show acl.enable_token_persistence = true, "+
			"so there is nothing to compare with, and it forgets the token when it restarts")
		return "", nil
	}
	h.Compared = true
	h.comparedWithFile = true
	return readPersisted(token)
}

func readPersisted(token AgentToken) (string, error) {
	content, err := os.ReadFile(filepath.Join(token.DataDir, "acl-tokens.json"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("data_dir: %w; use become to read it", err)
	}
	for _, name := range agentSlots[token.Type].names {
		if secret := gjson.GetBytes(content, name).Str; secret != "" {
			return secret, nil
		}
	}
	return "", nil
}

// checkDataDir refuses a folder that cannot be read, or that belongs to another agent.
func (c *Client) checkDataDir(folder, nodeID string) error {
	if _, err := os.ReadDir(folder); err != nil {
		return fmt.Errorf("data_dir: %w; give the agent's data_dir on the host that runs the task, "+
			"and use become to read it", err)
	}
	stored, _ := os.ReadFile(filepath.Join(folder, "node-id")) // there is none if node_id is configured
	if nodeID != "" && len(stored) > 0 && strings.TrimSpace(string(stored)) != nodeID {
		return fmt.Errorf("data_dir: %s belongs to another agent than the one at %s; give that agent's", folder, c.address)
	}
	return nil
}

// sendAgentToken tries each name that releases have had for the token.
func (c *Client) sendAgentToken(ctx context.Context, slot agentSlot, token AgentToken) error {
	var err error
	for _, name := range slot.names {
		_, err = c.do(ctx, request{
			method:        http.MethodPut,
			path:          "/v1/agent/token/" + name,
			body:          object{"Token": token.Secret},
			unscoped:      true,
			ownDatacenter: true,
			noAnswer:      true,
		})
		if statusOf(err) != http.StatusNotFound {
			break
		}
	}
	switch {
	case statusOf(err) == http.StatusNotFound && slot.needs.Since != "":
		return fmt.Errorf("type: %s needs Consul %s or later, and this agent is older", token.Type, slot.needs.Since)
	case statusOf(err) == http.StatusForbidden && says(err, "Permission denied"):
		return fmt.Errorf(`the agent refused the %s (Permission denied); setting its tokens takes agent = "write"`,
			c.credential)
	}
	return err
}
