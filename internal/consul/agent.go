package consul

import (
	"cmp"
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
	"keyward/internal/release"
)

// agentSlot is one of the tokens that an agent holds.
type agentSlot struct {
	// names serve in the URL and in the agent's acl-tokens.json; the newest is first.
	names []string
	needs release.Trait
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
	Warnings []string
}

// HandOver gives the agent a token, unless it can be shown to have it.
func (c *Client) HandOver(ctx context.Context, token AgentToken, check bool) (h Handover, err error) {
	if err := c.openAgent(ctx); err != nil {
		return h, err
	}
	slot := agentSlots[token.Type]
	if reason, err := c.agentLacks(ctx, acl.Feature{Name: "type: " + token.Type, Needs: slot.needs}); reason != "" || err != nil {
		return h, cmp.Or(err, errors.New(reason))
	}
	if token.Secret == "" {
		return Handover{Changed: true, Warnings: []string{"secret_id: is missing, which a real run refuses; check mode assumes that an earlier task makes the token"}}, nil
	}
	known := true
	if token.Type != "recovery" { // that one is the agent's own affair
		holder, err := c.self(ctx, token.Secret)
		if err != nil {
			return h, err
		}
		if known = holder != nil; !known {
			h.Warnings = append(h.Warnings, "secret_id: Consul knows no token with this secret, so the agent's requests with it will be refused until one exists")
		}
	}
	held, err := c.held(ctx, token, known, &h)
	if err != nil || h.Compared && held == token.Secret {
		return h, err
	}
	if !check {
		err = c.setAgentToken(ctx, slot, token)
	}
	h.Changed = err == nil || errors.Is(err, acl.ErrUnconfirmed)
	return h, err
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

// held learns which secret the agent has, where it can.
func (c *Client) held(ctx context.Context, token AgentToken, known bool, h *Handover) (string, error) {
	if token.Type == "default" {
		// A request without a token is made with the agent's default one.
		answer, err := c.do(ctx, request{path: "/v1/acl/token/self", secret: new(""), bare: true, here: true})
		if err != nil && !isRefusal(err) {
			return "", err
		}
		// A refusal stands for no token, and also for one that the server does not know.
		if h.Compared = err == nil || known; h.Compared {
			return answer.Get("SecretID").Str, nil
		}
	}
	if token.DataDir == "" {
		return "", nil
	}
	return c.persisted(ctx, token, h)
}

// persisted reads the agent's own record, if that is this agent's and is kept up to date.
func (c *Client) persisted(ctx context.Context, token AgentToken, h *Handover) (string, error) {
	agent, err := c.agent(ctx)
	if err != nil {
		return "", err
	}
	if _, err := os.ReadDir(token.DataDir); err != nil {
		return "", fmt.Errorf("data_dir: %w; give the agent's data_dir on the host that runs the task, and use become to read it", err)
	}
	node, _ := os.ReadFile(filepath.Join(token.DataDir, "node-id")) // absent where node_id is configured
	if id := agent.Get("Config.NodeID").Str; id != "" && len(node) > 0 && strings.TrimSpace(string(node)) != id {
		return "", fmt.Errorf("data_dir: %s belongs to another agent than the one at %s; give that agent's", token.DataDir, c.address)
	}
	if !agent.Get("DebugConfig.ACLEnableTokenPersistence").Bool() && !agent.Get("DebugConfig.ACLTokens.EnablePersistence").Bool() {
		h.Warnings = append(h.Warnings, "data_dir: the agent does not show acl.enable_token_persistence = true, so there is nothing to compare with, "+
			"and it forgets the token when it restarts")
		return "", nil
	}
	content, err := os.ReadFile(filepath.Join(token.DataDir, "acl-tokens.json"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("data_dir: %w; use become to read it", err)
	}
	names := agentSlots[token.Type].names
	i := max(0, slices.IndexFunc(names, func(name string) bool { return gjson.GetBytes(content, name).Str != "" }))
	h.Compared = true
	return gjson.GetBytes(content, names[i]).Str, nil
}

func (c *Client) setAgentToken(ctx context.Context, slot agentSlot, token AgentToken) (err error) {
	for _, name := range slot.names {
		_, err = c.do(ctx, request{method: http.MethodPut, path: "/v1/agent/token/" + name, body: object{"Token": token.Secret}, bare: true, here: true, silent: true})
		if statusOf(err) != http.StatusNotFound {
			break
		}
	}
	switch {
	case statusOf(err) == http.StatusNotFound && slot.needs.Since != "":
		return fmt.Errorf("type: %s needs Consul %s or later, and this agent is older", token.Type, slot.needs.Since)
	case statusOf(err) == http.StatusForbidden && !isMissing(err):
		return fmt.Errorf(`the agent refused the %s (Permission denied); setting its tokens takes agent = "write"`, c.credential)
	}
	return err
}
