// Package lending finds the tokens and logins that make Consul's cache lend a level to others. It is pure.
// access.Loan explains the fault.
package lending

import (
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/login"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// Find finds the loans in the config's datacenter, or in any if it has none. It passes over rules that have not
// been read; Lenders says which matter. mayLend, unless it is nil, chooses the tokens and binding rules that count.
func Find(estate *acl.Estate, cluster acl.ClusterConfig, mayLend func(acl.Object) bool) access.Loans {
	merges := serviceMerges(estate, cluster, mayLend)
	type cachedRule struct {
		source access.SourceID
		target rules.Target
	}
	var loans access.Loans
	lent := map[cachedRule][]rules.Rule{}
	// A rule that has been raised takes that level into the next merge, so this goes on until nothing new turns up.
	for isNew := true; isNew; {
		isNew = false
		for _, merge := range merges {
			var levels []rules.Rule
			for _, c := range merge.parts {
				levels = append(append(levels, c.rule), lent[cachedRule{c.source.ID(), c.rule.Target}]...)
			}
			for _, first := range merge.mayComeFirst() {
				cached := cachedRule{first.source.ID(), first.rule.Target}
				for _, level := range levels {
					becomes := first.rule.Joined(merge.certain()).Joined(level)
					if becomes == first.rule || slices.Contains(lent[cached], becomes) {
						continue
					}
					isNew = true
					lent[cached] = append(lent[cached], becomes)
					loans.Add(access.Loan{Source: first.source, Rule: first.rule, Becomes: becomes, Lender: merge.lender})
				}
			}
		}
	}
	return loans
}

// Lenders returns the tokens, including those that logins would get, that may lend a level to some others.
// That can go by way of further tokens. Unread must name nothing for them before the loans are looked for.
func Lenders(estate *acl.Estate, borrowers []*acl.Token) (lenders []*acl.Token) {
	if len(borrowers) == 0 {
		return nil
	}
	// All the logins to one auth method are a group, since one login can meet several rules.
	var groups [][]*acl.Token
	for _, alike := range access.Classes(holdersOfSeveral(estate), access.LinksOf) {
		groups = append(groups, alike[:1])
	}
	for _, method := range login.LocalBindings(estate) {
		var logins []*acl.Token
		for _, class := range lendingLogins(method, "") {
			logins = append(logins, class.Own)
		}
		groups = append(groups, logins)
	}

	isOfService := func(rule rules.Rule) bool { return rule.Resource == rules.Service }
	isShared := map[access.SourceID]bool{}
	sharedBy := func(group []*acl.Token) (keys []access.SourceID) {
		for _, token := range group {
			for _, source := range access.SourcesOf(estate, acl.ClusterConfig{}, token) {
				if _, isKnown := isShared[source.ID()]; !isKnown {
					isShared[source.ID()] = source.Rules == nil || slices.ContainsFunc(source.Rules.Set().Rules, isOfService)
				}
				if isShared[source.ID()] {
					keys = append(keys, source.ID())
				}
			}
		}
		return keys
	}
	keysOf, groupsOf := make([][]access.SourceID, len(groups)), map[access.SourceID][]int{}
	for i, group := range groups {
		keysOf[i] = sharedBy(group)
		for _, key := range keysOf[i] {
			groupsOf[key] = append(groupsOf[key], i)
		}
	}
	for queue := sharedBy(borrowers); len(queue) > 0; queue = queue[1:] {
		for _, i := range groupsOf[queue[0]] {
			lenders = append(lenders, groups[i]...)
			queue = append(queue, keysOf[i]...)
			groups[i], keysOf[i] = nil, nil
		}
		delete(groupsOf, queue[0])
	}
	return lenders
}
