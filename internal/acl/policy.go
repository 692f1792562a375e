package acl

import (
	"encoding/base64"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/crypto/blake2b"

	"keyward/internal/acl/release"
	"keyward/internal/option"
)

// Policy is a named text of rules.
type Policy struct {
	Meta
	// Rules is nil until it has been read, because Consul's list leaves it out.
	Rules       *Rules
	Datacenters []string
	// Hash is the server's hash of the policy, in base64.
	Hash string
}

var policyInfo = kindInfo{
	key:         "policy",
	listKey:     "policies",
	newObject:   func() Object { return &Policy{} },
	idInJSON:    "ID",
	uniqueNames: true,
	fields: []*Field{
		PolicyNameField,
		DescriptionField,
		ownerField,
		displacedField,
		ReplacedByField,
		DatacentersField,
		RulesField,
	},
}

// The fields of a policy that other code refers to.
var (
	PolicyNameField  = uniqueNameField("policy")
	DatacentersField = &Field{
		Option: datacentersOption("valid_datacenters"),
		JSON:   "Datacenters",
		Value:  stored(datacenters, func(p *Policy) *[]string { return &p.Datacenters }),
	}
	// RulesField gets its option from package rules, because other options say how to read that one.
	RulesField = &Field{
		Option:     option.Option{Name: "rules"},
		JSON:       "Rules",
		AlwaysSent: true,
		Value:      stored(ruleText, func(p *Policy) **Rules { return &p.Rules }),
	}
)

// Kind is PolicyKind.
func (*Policy) Kind() Kind { return PolicyKind }

// IsLocal is false, because policies are replicated.
func (*Policy) IsLocal() bool { return false }

func (*Policy) uses(*Estate) []Object { return nil }

func (p *Policy) valueFeatures() []Feature {
	if strings.Contains(p.Name, "/") {
		return []Feature{{Name: `"/" in a policy name`, Needs: release.SlashInPolicyName}}
	}
	return nil
}

func (p *Policy) finishDecoding(j gjson.Result) {
	p.Hash = j.Get("Hash").Str
	if p.Rules == nil {
		p.Rules = &Rules{}
	}
}

// HashWith returns the hash that the server would give the policy if it had these rules. Comparing that
// with Hash saves a read. A release that hashes in another way costs time, but gives no wrong answer.
func (p *Policy) HashWith(rulesText string) string {
	sum := blake2b.Sum256([]byte(p.Name + p.StoredDescription() + rulesText + strings.Join(p.Datacenters, "")))
	return base64.StdEncoding.EncodeToString(sum[:])
}

// OwnPolicyPrefix starts the name of the policy of a consul_acl token. The token's accessor follows it.
const OwnPolicyPrefix = "keyward-acl-"

// OwnPolicyName is the name of the policy that belongs to a consul_acl token.
func OwnPolicyName(accessor string) string { return OwnPolicyPrefix + accessor }
