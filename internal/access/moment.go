package access

import (
	"slices"

	"keyward/internal/acl"
)

// Moment is one token in one state of an estate. It works out the token's access once for each datacenter.
type Moment struct {
	estate  *acl.Estate
	setting acl.Setting
	// token is nil if it does not exist in this state.
	token        *acl.Token
	byDatacenter map[string]*Access
}

// At returns the moment of the token with an accessor.
func At(estate *acl.Estate, setting acl.Setting, accessor string) *Moment {
	return momentOf(estate, setting, estate.Token(accessor))
}

func momentOf(estate *acl.Estate, setting acl.Setting, token *acl.Token) *Moment {
	return &Moment{estate: estate, setting: setting, token: token, byDatacenter: map[string]*Access{}}
}

// Access returns the token's access in the task's datacenter.
func (m *Moment) Access() *Access { return m.in(m.setting.Datacenter) }

func (m *Moment) in(datacenter string) *Access {
	if m.byDatacenter[datacenter] == nil {
		setting := m.setting
		setting.Datacenter = datacenter
		m.byDatacenter[datacenter] = Of(m.estate, setting, m.token)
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
