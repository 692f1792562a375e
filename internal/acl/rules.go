package acl

import (
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/acl/rules"
	"keyward/internal/option"
)

// Rules is a text of rules together with its meaning, which is worked out when it is first needed.
type Rules struct {
	Text string
	set  *rules.Set
}

// NewRules pairs a text with its known meaning.
func NewRules(text string, set rules.Set) *Rules { return &Rules{Text: text, set: &set} }

// Set is what the text means.
func (r *Rules) Set() rules.Set {
	if r.set == nil {
		r.set = new(rules.Stored(r.Text))
	}
	return *r.set
}

// rulesType compares rules by their meaning. Rules that have not been read equal no others.
type rulesType struct{ replaced[*Rules] }

var ruleText valueType[*Rules] = rulesType{}

// option is never used to read a task; see RulesField.
func (rulesType) option() option.Type[*Rules]  { return option.Type[*Rules]{} }
func (rulesType) decode(j gjson.Result) *Rules { return &Rules{Text: j.Str} }
func (rulesType) isEmpty(r *Rules) bool        { return r == nil || r.Set().Empty() }
func (rulesType) export(r *Rules) any          { return r.Text }

func (rulesType) encode(r *Rules) any {
	if r == nil {
		return nil
	}
	return r.Text
}

func (rulesType) equal(a, b *Rules) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Text == b.Text || a.Set().Equal(b.Set())
}

func (rulesType) describe(r, _ *Rules) display {
	hcl := strings.TrimSuffix(r.Set().Render(), "\n")
	return display{below: strings.Split(hcl, "\n")}
}
