package access

import (
	"slices"

	"keyward/internal/acl"
)

// OtherDatacenters stands for those that no object names.
const OtherDatacenters = "other datacenters"

// Moment is one token in one state of an estate. It works out the token's access once for each datacenter.
type Moment struct {
	*holdings
	setting      acl.Setting
	byDatacenter map[string]*Access
}

// At returns the moment of a token, which is nil if it does not exist in that state.
func At(objects Objects, setting acl.Setting, token *acl.Token) *Moment {
	return momentOf(holdingsOf(objects, setting, token), setting)
}

func momentOf(h *holdings, setting acl.Setting) *Moment {
	return &Moment{holdings: h, setting: setting, byDatacenter: map[string]*Access{}}
}

// IsDivisible reports whether the token's access to a name depends only on the rules that cover that name.
func (m *Moment) IsDivisible() bool { return m.areLocal() }

// Access returns the token's access in the task's datacenter.
func (m *Moment) Access() *Access { return m.in(m.setting.Datacenter) }

func (m *Moment) in(datacenter string) *Access {
	if m.byDatacenter[datacenter] == nil {
		setting := m.setting
		setting.Datacenter = datacenter
		m.byDatacenter[datacenter] = m.merge(setting, nil)
	}
	return m.byDatacenter[datacenter]
}

// acrossDatacenters compares moments of one token in every datacenter that can make a difference.
// A shift that does not happen in all of them names those in which it does.
func acrossDatacenters(compareIn func(datacenter string) []Shift, moments ...*Moment) []Shift {
	setting := moments[0].setting
	var token *acl.Token
	var named []string
	for _, moment := range moments {
		if moment.token != nil {
			token = moment.token
		}
		named = append(named, moment.Access().datacenters...)
	}
	switch {
	case token != nil && token.Elsewhere != "":
		return inDatacenters(compareIn, []string{token.Elsewhere})
	case token == nil || token.Local || len(named) == 0:
		return compareIn(setting.Datacenter)
	}
	datacenters := acl.Sorted(slices.Concat(named, setting.Datacenters))
	shifts := inDatacenters(compareIn, datacenters)
	for i := range shifts {
		if len(shifts[i].Datacenters) == len(datacenters) {
			shifts[i].Datacenters = nil
		}
	}
	return shifts
}

func inDatacenters(compareIn func(datacenter string) []Shift, datacenters []string) []Shift {
	var grouped grouping[Shift]
	for _, datacenter := range datacenters {
		for _, shift := range compareIn(datacenter) {
			kept := grouped.add(shift.key(), shift)
			kept.Datacenters = append(kept.Datacenters, datacenter)
		}
	}
	return grouped.values()
}
