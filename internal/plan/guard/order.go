package guard

import "keyward/internal/plan"

// howToSplit works because a new policy or role grants nothing until a token links to it,
// and a token's links change in one write.
const howToSplit = "To avoid that, split the change. Give the policies and roles that change new names, so that each " +
	"token switches over in one write, and remove the old ones afterwards. Rotate tokens in a run of their own"

// SafeOrder reports what is not safe about the best order of the writes that was found.
func SafeOrder(p *plan.Plan) (r Result) {
	if p.Order.StrandsCaller {
		r.refuse(nil, "in every order that was found, the task's own %s loses acl:write before the last write; "+
			"run it with another token", ownToken)
	}
	for _, expectation := range p.Order.Broken {
		r.refuse(expectation.At, "holds before and after the change, but no order of the writes was found "+
			"that keeps it in between. %s", howToSplit)
	}
	if transient := p.Order.Transient; len(transient) > 0 {
		r.warn(nil, "no safe order of the writes was found. Between two writes, and for good if the task fails there, %s. "+
			"The result transient_access has the whole list. %s", transient[0], howToSplit)
	}
	return r
}
