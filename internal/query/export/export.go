// Package export turns existing objects into the elements of an estate file. It is pure.
package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/diag/redact"
	"keyward/internal/mesh"
)

// Options say what to export.
type Options struct {
	Kinds       []acl.Kind
	WithSecrets bool
	// ForFiles is for an estate that people go on to keep. It has the comments in rules,
	// a name for each token, only an owner's tokens that expire, and issuers in place of their tokens.
	ForFiles bool
	// WithIntentions adds the stored ones, and WithUpstreams an allow for each upstream. Both are only ForFiles.
	WithIntentions, WithUpstreams bool
	// Filter is nil to keep every element.
	Filter *Filter
	// WithDetails also asks for the Details of the tokens. OlderThan, unless it is zero, filters those by age.
	WithDetails bool
	OlderThan   time.Duration
}

// Element is an existing object as an estate would list it.
type Element struct {
	Kind   acl.Kind
	Owner  string
	Fields map[string]any
	// object is nil for the policy that takes over a legacy token's rules.
	object acl.Object
	// isIssuer is true for the element that stands for all the tokens of one.
	isIssuer bool
	// intention is set for the element of one, whose Kind means nothing.
	intention *mesh.Intention
}

// kindKey is what a filter calls the element's kind.
func (e Element) kindKey() string {
	if e.intention != nil {
		return mesh.Kind
	}
	return e.Kind.Key()
}

func (e Element) title() string {
	if e.intention != nil {
		return e.intention.Title()
	}
	return fmt.Sprintf("%s %q", e.Kind, cmp.Or(e.Fields["name"], e.Fields["accessor_id"]))
}

// listKey is the name of the estate's list that the element belongs in.
func (e Element) listKey() string {
	switch {
	case e.isIssuer:
		return IssuersKey
	case e.intention != nil:
		return mesh.ListKey
	}
	return e.Kind.ListKey()
}

// exportable returns the objects that a user could declare, in order. The anonymous
// token is among them if it has any access, or might have. So is the caller if it has an owner, who would prune it.
func exportable(existing *acl.Estate) []acl.Object {
	return slices.DeleteFunc(acl.All[acl.Object](existing), func(o acl.Object) bool {
		if token, ok := o.(*acl.Token); ok && token.ID == acl.AnonymousID {
			return token.Count() == 0 && !token.MaybeLegacy
		}
		isOwnedCaller := o.Base().ID == existing.CallerID && o.Base().Marker.Owner != ""
		return !existing.Manageable(o) && !isOwnedCaller
	})
}

// Unread returns the objects that must be read in full before an export. A token's list entry usually
// shows enough, and nothing is read that the list entry already shows the filter to leave out.
func Unread(existing *acl.Estate, secrets *redact.Secrets, options Options) []acl.Object {
	var unread []acl.Object
	for _, element := range newExporter(existing, false, secrets, Options{ForFiles: options.ForFiles}).run() {
		token, isToken := element.object.(*acl.Token)
		switch {
		case element.object == nil || !element.object.Base().IsListEntry:
		case isToken && token.MaybeLegacy: // it may bring a policy with it
			unread = append(unread, token)
		case isToken && (token.Secret != "" || !options.WithSecrets):
		case slices.Contains(options.Kinds, element.Kind) && options.Filter.mayMatch(element):
			unread = append(unread, element.object)
		}
	}
	return unread
}

// PossibleSecrets returns the UUIDs in the exported objects that may be the secrets of tokens whose list entry hides
// those. An export is made to be committed, and cannot mask a name without changing it, so the server must be asked.
func PossibleSecrets(existing *acl.Estate, secrets *redact.Secrets, options Options) (possible []string) {
	if !existing.HidesSecrets() {
		return nil
	}
	isID, mask := existing.IsID(), secrets.LongMasker()
	for _, element := range newExporter(existing, false, secrets, Options{ForFiles: options.ForFiles}).run() {
		if element.object == nil || !slices.Contains(options.Kinds, element.Kind) || !options.Filter.mayMatch(element) {
			continue
		}
		for found := range redact.UUIDsIn(element.object.Base().Raw) {
			if !isID(found) && mask(found) == found {
				possible = append(possible, uuid.MustParse(found).String())
			}
		}
	}
	return acl.Sorted(possible)
}

// Elements returns the elements of an estate whose sync would change nothing, other than to upgrade legacy tokens.
// community is true if the server is known to be Community Edition.
func Elements(existing *acl.Estate, community bool, secrets *redact.Secrets, options Options) ([]Element, diag.List) {
	e := newExporter(existing, community, secrets, options)
	var kept []Element
	for _, element := range e.run() {
		if !slices.Contains(options.Kinds, element.Kind) {
			continue
		}
		matches, err := options.Filter.matches(element)
		if err != nil {
			e.problems.Errorf(diag.Path{diag.Option("filter")}, "%v", err)
			break
		}
		if matches && e.checkIssuer(element) && e.checkLifetime(element) {
			kept = append(kept, element)
			e.checkSecret(element)
			e.checkLegacyRules(element)
		}
	}
	return append(kept, e.issuerElements()...), e.problems
}

type exporter struct {
	live                             *acl.Estate
	community, withSecrets, forFiles bool
	mask                             func(string) string
	// tokensByName holds the tokens of each name, oldest generation first.
	tokensByName map[string][]*acl.Token
	// rulesByName counts the binding rules of each name.
	rulesByName map[ruleName]int
	// tokensByDescription counts those that are not exported too.
	tokensByDescription map[string]int
	issuers             map[string]*acl.Issuer
	elements            []Element
	problems            diag.List
}

func newExporter(existing *acl.Estate, community bool, secrets *redact.Secrets, options Options) *exporter {
	return &exporter{
		live:                existing,
		community:           community,
		withSecrets:         options.WithSecrets,
		forFiles:            options.ForFiles,
		tokensByDescription: map[string]int{},
		mask:                secrets.LongMasker(),
		issuers:             map[string]*acl.Issuer{},
		rulesByName:         map[ruleName]int{},
	}
}

func (e *exporter) run() []Element {
	for _, token := range acl.Here[*acl.Token](e.live) {
		e.tokensByDescription[token.Description]++
	}
	objects := exportable(e.live)
	var tokens []*acl.Token
	for _, o := range objects {
		e.index(o)
		if token, isToken := o.(*acl.Token); isToken {
			tokens = append(tokens, token)
		}
	}
	e.tokensByName = acl.ByName(tokens)
	for _, o := range objects {
		e.add(o)
	}
	return e.elements
}

type ruleName struct{ method, name string }

func (e *exporter) index(o acl.Object) {
	if o.Base().Name == "" {
		return
	}
	if rule, ok := o.(*acl.BindingRule); ok {
		e.rulesByName[ruleName{rule.AuthMethod, rule.Name}]++
	}
}

func (e *exporter) add(o acl.Object) {
	fields := acl.Export(o)
	switch o.Kind() {
	case acl.PolicyKind:
		if stored := o.(*acl.Policy).Rules; stored != nil { // they are not read if the filter leaves the policy out
			e.addRules(fields, stored)
		}
	case acl.RoleKind:
	case acl.TokenKind:
		token := o.(*acl.Token)
		if e.isSuperseded(token) {
			e.warnOfLostSecret(token)
			return
		}
		e.addIdentity(fields, token)
		e.addSecret(fields, token)
		chooseExpiry(fields, token)
		if token.HasLegacyAccess() {
			e.moveLegacyRules(fields, token)
		}
	case acl.AuthMethodKind:
		config := o.(*acl.AuthMethod).Config
		if !e.withSecrets {
			config = config.WithoutCredentials()
		}
		fields["config"] = config
	case acl.BindingRuleKind:
		// A sync would remove the copies of a named rule, so rules that share a name are listed without it.
		rule := o.(*acl.BindingRule)
		if e.rulesByName[ruleName{rule.AuthMethod, rule.Name}] > 1 {
			fields["description"] = rule.Name + acl.NameSeparator + rule.Description
			delete(fields, "name")
		}
	}
	e.leaveOutSecrets(fields, o)
	if e.forFiles && o.Kind() == acl.TokenKind && fields["name"] == nil {
		fields["name"] = e.newName(o.(*acl.Token))
	}
	e.elements = append(e.elements, Element{Kind: o.Kind(), Owner: o.Base().Marker.Owner, Fields: fields, object: o})
}

// leaveOutSecrets drops a description, or a token's name, that holds a secret. A sync leaves what is omitted as it is.
func (e *exporter) leaveOutSecrets(fields map[string]any, o acl.Object) {
	token, isToken := o.(*acl.Token)
	if accessor, isOwnPolicy := strings.CutPrefix(o.Base().Name, acl.OwnPolicyPrefix); isOwnPolicy && !isToken {
		token = e.live.Token(accessor)
	}
	holdsSecret := func(text string) bool {
		return e.mask(text) != text || token != nil && token.IsExposed() && strings.Contains(text, token.Secret)
	}
	if holdsSecret(o.Base().Description) {
		delete(fields, "description")
		e.problems.Warnf(nil, "the description of the %s with the ID %s holds a secret, so it is left out",
			o.Kind(), o.Base().ID)
	}
	if name, _ := fields["name"].(string); isToken && holdsSecret(name) {
		delete(fields, "name")
		delete(fields, "generation")
		fields["accessor_id"] = token.ID
		e.problems.Warnf(nil, "the name of the token with the ID %s holds a secret, so it is left out", token.ID)
	}
}

// addRules gives typed rules where they mean the same as the stored text, and otherwise that text.
func (e *exporter) addRules(fields map[string]any, stored *acl.Rules) {
	set := stored.Set()
	partlyIgnored := e.community && set.Scoped()
	keepsComments := e.forFiles && rules.HasComments(stored.Text)
	if entries, exact := set.Entries(); exact && !partlyIgnored && !keepsComments {
		fields["rules"] = entries
		return
	}
	fields["rules"] = stored.Text
	doc, problems := rules.Parse(stored.Text, rules.Options{})
	if partlyIgnored || problems.HasErrors() || !doc.Set.Equal(set) {
		fields["verbatim"] = true
	}
	if !utf8.ValidString(stored.Text) {
		e.problems.Warnf(nil, "the rules of policy %q are not UTF-8, so their export is not exact", fields["name"])
	}
}
