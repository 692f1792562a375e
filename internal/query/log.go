package query

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/access/calls"
	"keyward/internal/access/explain"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/query/logparse"
)

// LogQuery asks about the refusals in a log.
type LogQuery struct {
	Refusals []logparse.Counted
	// Token refers to the one that is meant where a line names none. It may be empty.
	Token string
	// Node is the name of the agent whose log it is, or empty for the agent that is asked.
	Node string
}

// logKey is equal for the refusals that have one explanation.
type logKey struct {
	accessor    string
	cause       logparse.Cause
	call, needs string
	whyUnknown  diag.Text
}

func identityOf(checks []explain.NeedCheck) (identity string) {
	for _, check := range checks {
		identity += fmt.Sprintf("%s %s %q %t;", check.Level, check.Resource, check.Name, check.Prefix)
	}
	return identity
}

// explainLog uses the rules that the tokens have now. The most frequent refusal comes first.
func (v evaluation) explainLog(query LogQuery) []Explained {
	var assumed *access.Access
	if query.Token != "" {
		assumed = v.accessOf(diag.Path{diag.Option("as")}, query.Token)
	}
	cluster := calls.Cluster{Node: query.Node, Get: v.lookup}
	var list []Explained
	indexes := map[logKey]int{}
	for _, r := range query.Refusals {
		explained := v.explainRefusal(assumed, r.Refusal, r.Map(cluster))
		explained.IsAgents = r.IsAgents
		if query.Node == "" && r.IsAboutOwnNode {
			explained.note("If the log is another agent's, give its name with --agent-node.")
		}
		key := logKey{r.Accessor, r.Cause, explained.Call, identityOf(explained.Checks), explained.WhyUnknown}
		if _, isKnown := indexes[key]; !isKnown {
			indexes[key] = len(list)
			list = append(list, explained)
		}
		list[indexes[key]].Count += r.Count
	}
	slices.SortStableFunc(list, func(a, b Explained) int { return b.Count - a.Count })
	return list
}

func (v evaluation) explainRefusal(assumed *access.Access, r logparse.Refusal, mapping calls.Mapping) Explained {
	token := v.estate.Token(r.Accessor)
	if who, why, found := otherCause(r, token); found {
		mapping.Never, mapping.WhyUnknown, mapping.Assumes = why, diag.Text{}, ""
		explained := Explained{Explanation: explain.Explanation{Mapping: mapping, Outcome: explain.CallDenied}, Who: who}
		explained.Call = mapping.Label
		if r.Cause != logparse.UnknownToken && r.Cause != logparse.UnknownAuthMethod && len(mapping.Needs) > 0 {
			needs := v.forNewToken(calls.Mapping{Needs: mapping.Needs}).Checks
			explained.note(fmt.Sprintf("The call needs to %s.", needs[0].What()))
		}
		return explained
	}

	var explained Explained
	switch {
	case token != nil:
		explained = v.explain(access.Of(v.estate, v.cluster, token), mapping)
	case assumed != nil && r.Accessor == "":
		explained = v.explain(assumed, mapping)
	default:
		explained = v.explainForStranger(r, mapping)
	}
	if r.Accessor == acl.AnonymousID && !explained.NoToken {
		explained.noteOnFix("No token was sent. Give the client one, or else add the rule, which opens this to everybody.")
	}
	if r.Cause == logparse.EmptyAccessor {
		explained.note("The accessor in the line is empty. Consul leaves it so if no token was sent, " +
			"or if the agent could not look the token up.")
	}
	if explained.Outcome == explain.CallAllowed && r.What == logparse.Row {
		explained.note("Consul may name only the node of a row whose service may not be read. Ask about the call itself.")
	}
	if explained.Outcome == explain.CallAllowed {
		explained.note("The token's rules allow it now. They may have changed since, an agent may have had older ones " +
			"in its cache, or the call was made with another token or in another datacenter.")
	}
	return explained
}

// explainForStranger is for a token whose rules are not known.
func (v evaluation) explainForStranger(r logparse.Refusal, mapping calls.Mapping) Explained {
	explained := Explained{Explanation: v.forNewToken(mapping), Call: mapping.Label}
	switch {
	case r.Cause == logparse.EmptyAccessor && r.IsAgents:
		explained.Who, explained.NoToken = "the agent", true
	case r.Accessor == "":
		explained.Who = "a token that the log does not name"
		explained.noteOnFix("The fix is for a token that has no rules; give the real one with --as.")
	default:
		explained.Who = "the token with the accessor " + r.Accessor
		explained.noteOnFix("That token was not found, so the fix is for one that has no rules.")
	}
	return explained
}

// otherCause explains a refusal that no further rule would have prevented. token is nil if it is not known.
func otherCause(r logparse.Refusal, token *acl.Token) (who, why string, found bool) {
	switch r.Cause {
	case logparse.UnknownToken:
		return whyUnknownToken(r)
	case logparse.RecoveryToken:
		return "the agent's recovery token", "that token has only write on its own agent and read on nodes, " +
			"and it cannot get more; use an ordinary token", true
	case logparse.PrimaryIsDown:
		return "a token that could not be looked up", "the agent could not reach the servers that know the token, " +
			"so its down_policy decided; check the connection to the primary datacenter, and the replication of tokens", true
	case logparse.ServerToken:
		return "the servers' own token", "no rule governs that token; look in the servers' logs for the cause", true
	case logparse.OtherDatacenter:
		who = "the token with the accessor " + r.Accessor
		if token != nil {
			who = acl.Title(token)
		}
		return who, "all its policies and identities are limited to other datacenters; add this one to their " +
			"valid_datacenters or datacenters, or use another token here", true
	case logparse.NothingBound:
		return "a client", "no binding rule matches it, or those that do name a role or policy that does not exist; " +
			"keyward why --login says which", true
	case logparse.UnknownAuthMethod:
		return "a client", "this datacenter has no auth method of that name. Each datacenter has its own", true
	case logparse.NoTokenOverGRPC:
		return "a client", "it sent no token, and this route takes no request without one; " +
			"give it a token, which it sends as the metadata x-consul-token", true
	case logparse.RegistrantIsGone:
		return "the token that registered it", "the agent keeps using that token, and can no longer look it up, " +
			"so it has most likely expired or been deleted; register the service or check again, with a token that works", true
	case logparse.MissingRule, logparse.EmptyAccessor:
	}
	return "", "", false
}

func whyUnknownToken(r logparse.Refusal) (who, why string, found bool) {
	who = "a token that Consul does not know"
	switch {
	case r.IsAgents:
		return "the agent's own token, which Consul does not know",
			"that token has been deleted, or it is from before a restore; give the agent a new one, " +
				"and register again the services whose tokens are gone", true
	case r.Call != nil && r.Call.Path == "/v1/acl/token/self":
		return who, "either that token is gone, or none was sent. Keyward itself leaves such a line " +
			"when it asks whether the agent has a default token", true
	case r.Call != nil && strings.HasPrefix(r.Call.Path, "/v1/acl/"):
		return who, "either that token is gone, or an object was looked for and not found, which reads the same", true
	}
	return who, "that token has expired or been deleted, or the client sends an accessor in place of the secret", true
}
