package lending

import (
	"cmp"
	"maps"
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/cachekey"
	"keyward/internal/access/login"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// This file finds who makes Consul merge service rules of different levels.

// serviceMerge is the rules that one token or login has for one target.
type serviceMerge struct {
	lender string
	parts  []serviceRule
}

// serviceRule is what a source says about a service, or a prefix of services.
type serviceRule struct {
	source *access.Source
	rule   rules.Rule
	// isCertain is false if the rule may not count, as in a datacenter that is not known.
	isCertain bool
}

// certain returns the levels that the merge has at least.
func (m serviceMerge) certain() (rule rules.Rule) {
	for _, part := range m.parts {
		if part.isCertain {
			rule = rule.Joined(part.rule)
		}
	}
	return rule
}

// mayComeFirst leaves out the identities and templates if there is a policy, since those come after all policies.
func (m serviceMerge) mayComeFirst() []serviceRule {
	hasPolicy := slices.ContainsFunc(m.parts, func(part serviceRule) bool {
		return part.isCertain && part.source.Kind == access.PolicySource
	})
	return slices.DeleteFunc(slices.Clone(m.parts), func(part serviceRule) bool {
		return hasPolicy && part.source.Kind != access.PolicySource
	})
}

// serviceMerges returns the merges of several rules, for the targets on which the estate's sources disagree.
func serviceMerges(estate *acl.Estate, cluster acl.ClusterConfig, mayLend func(acl.Object) bool) []serviceMerge {
	counts := func(o acl.Object) bool { return mayLend == nil || mayLend(o) }
	f := mergeFinder{estate, cluster, map[access.SourceID]map[rules.Target]rules.Rule{}, nil, map[string]bool{}}
	var tokens []holderOfSources
	candidates := slices.DeleteFunc(holdersOfSeveral(estate), func(token *acl.Token) bool { return !counts(token) })
	for _, alike := range access.Classes(candidates, access.LinksOf) {
		tokens = append(tokens, holderOfSources{token: alike[0], sources: f.sourcesOf(alike[0])})
	}
	var methods [][]holderOfSources
	for _, method := range login.LocalBindings(estate) {
		var logins []holderOfSources
		for _, class := range lendingLogins(method, cluster.Datacenter) {
			if counts(class.Rule) {
				logins = append(logins, holderOfSources{login: &class, sources: f.sourcesOf(class.Token)})
			}
		}
		methods = append(methods, logins)
	}

	f.dropUncontested()
	for _, token := range tokens {
		f.addMergesOf(token)
	}
	for _, logins := range methods {
		f.addMergesOfLogins(logins)
	}
	return f.merges
}

// holdersOfSeveral returns the tokens, with those of issuers, that may have more than one source of rules.
func holdersOfSeveral(estate *acl.Estate) []*acl.Token {
	tokens := append(acl.Here[*acl.Token](estate), estate.IssuerTokens()...)
	return slices.DeleteFunc(tokens, func(token *acl.Token) bool { return token.Count() <= 1 && len(token.Roles) == 0 })
}

// lendingLogins also tries each identity whose name is that of a service in one of the logins' policies.
func lendingLogins(method login.MethodBindings, datacenter string) []login.Class {
	var identities []string
	for _, class := range method.Classes(datacenter, login.NoIdentities) {
		identities = append(identities, login.RestrictedIdentities(method.Estate, class.Own)...)
	}
	identities = acl.Sorted(identities)
	return method.Classes(datacenter, func(string) []string { return identities })
}

// holderOfSources is a token, or else a kind of login.
type holderOfSources struct {
	token   *acl.Token
	login   *login.Class
	sources []*access.Source
}

func (h holderOfSources) String() string {
	if h.login != nil {
		return h.login.String()
	}
	return acl.Title(h.token)
}

type mergeFinder struct {
	estate  *acl.Estate
	cluster acl.ClusterConfig
	// rulesOf has the service rules of each source that somebody holds.
	rulesOf map[access.SourceID]map[rules.Target]rules.Rule
	merges  []serviceMerge
	// seen has a key for each of the merges.
	seen map[string]bool
}

// sourcesOf returns those that may count in the datacenter, and notes their rules.
func (f *mergeFinder) sourcesOf(token *acl.Token) (sources []*access.Source) {
	for _, source := range access.SourcesOf(f.estate, f.cluster, token) {
		// A namespace's defaults are merged apart from the token's own rules.
		if source.IsDefault || source.IsUnreadable() || !source.MayHoldIn(f.cluster.Datacenter) {
			continue
		}
		sources = append(sources, source)
		if f.rulesOf[source.ID()] == nil {
			f.rulesOf[source.ID()] = serviceRulesOf(source, f.cluster)
		}
	}
	return sources
}

func serviceRulesOf(source *access.Source, cluster acl.ClusterConfig) map[rules.Target]rules.Rule {
	byTarget := map[rules.Target]rules.Rule{}
	for _, rule := range source.Rules.Set().Rules {
		if rule.Resource == rules.Service && rule.IsCanonical() && !access.IsIgnored(cluster, rule) {
			target := rules.Target{Resource: rules.Service, Name: rule.Name, Prefix: rule.Prefix}
			byTarget[target] = rules.Rule{Target: target}.Joined(byTarget[target]).Joined(rule)
		}
	}
	return byTarget
}

// dropUncontested forgets the targets for which all sources have the same levels. That is nearly all of them.
func (f *mergeFinder) dropUncontested() {
	first, isContested := map[rules.Target]rules.Rule{}, map[rules.Target]bool{}
	for _, byTarget := range f.rulesOf {
		for target, rule := range byTarget {
			first[target] = cmp.Or(first[target], rule)
			isContested[target] = isContested[target] || first[target] != rule
		}
	}
	for _, byTarget := range f.rulesOf {
		maps.DeleteFunc(byTarget, func(target rules.Target, _ rules.Rule) bool { return !isContested[target] })
	}
}

// addMergesOf does not go through the rules of the largest source, because a merge takes a second one.
func (f *mergeFinder) addMergesOf(h holderOfSources) {
	bySize := slices.SortedStableFunc(slices.Values(h.sources), func(a, b *access.Source) int {
		return len(f.rulesOf[b.ID()]) - len(f.rulesOf[a.ID()])
	})
	if len(bySize) < 2 {
		return
	}
	byTarget := f.sourcesByTarget(bySize[1:])
	for _, target := range slices.SortedFunc(maps.Keys(byTarget), rules.Target.Compare) {
		f.add(h, target, append(byTarget[target], bySize[0]))
	}
}

func (f *mergeFinder) sourcesByTarget(sources []*access.Source) map[rules.Target][]*access.Source {
	byTarget := map[rules.Target][]*access.Source{}
	for _, source := range sources {
		for target := range f.rulesOf[source.ID()] {
			byTarget[target] = append(byTarget[target], source)
		}
	}
	return byTarget
}

// addMergesOfLogins takes the logins to one auth method. It also tries those that meet the selectors of two rules.
// A third rule could only bring a level that one of the pairs has too.
func (f *mergeFinder) addMergesOfLogins(logins []holderOfSources) {
	type holder struct {
		*login.Class
		selector acl.Selector
		sources  []*access.Source
	}
	byTarget := map[rules.Target]map[rules.Rule][]holder{}
	for _, h := range logins {
		f.addMergesOf(h)
		selector := acl.ParseSelector(h.login.Condition.Selector)
		for target, sources := range f.sourcesByTarget(h.sources) {
			var levels rules.Rule
			for _, source := range sources {
				levels = levels.Joined(f.rulesOf[source.ID()][target])
			}
			if byTarget[target] == nil {
				byTarget[target] = map[rules.Rule][]holder{}
			}
			byTarget[target][levels] = append(byTarget[target][levels], holder{h.login, selector, sources})
		}
	}
	byLevels := func(a, b rules.Rule) int {
		return cmp.Or(cmp.Compare(a.Policy, b.Policy), cmp.Compare(a.Intentions, b.Intentions))
	}
	for _, target := range slices.SortedFunc(maps.Keys(byTarget), rules.Target.Compare) {
		var others []holder // those with other levels
		for _, levels := range slices.SortedFunc(maps.Keys(byTarget[target]), byLevels) {
			for _, a := range byTarget[target][levels] {
				for _, b := range others {
					if !a.Condition.Excludes(b.Condition) && !a.selector.Excludes(b.selector) {
						both := login.Class{Rule: a.Rule, Conditions: login.ConditionSet{a.Condition, b.Condition}.Describe()}
						f.add(holderOfSources{login: &both}, target, slices.Concat(a.sources, b.sources))
					}
				}
			}
			others = append(others, byTarget[target][levels]...)
		}
	}
}

// merge leaves out the sources that have no rule for the target, and those that are held a second time.
func (f *mergeFinder) merge(target rules.Target, sources []*access.Source) (m serviceMerge) {
	isListed := map[access.SourceID]bool{}
	for _, source := range sources {
		if rule, hasRule := f.rulesOf[source.ID()][target]; hasRule && !isListed[source.ID()] {
			isListed[source.ID()] = true
			m.parts = append(m.parts, serviceRule{source, rule, source.Counts(f.cluster, rule) && !source.HasBlocks()})
		}
	}
	return m
}

func (f *mergeFinder) add(lender holderOfSources, target rules.Target, sources []*access.Source) {
	m := f.merge(target, sources)
	var k cachekey.Key
	k.Rule(rules.Rule{Target: target})
	for _, part := range m.parts {
		k.Texts([]string{string(part.source.Kind), part.source.ID().Name})
		k.Flag(part.isCertain)
	}
	if len(m.parts) > 1 && !f.seen[string(k)] {
		f.seen[string(k)] = true
		m.lender = lender.String()
		f.merges = append(f.merges, m)
	}
}
