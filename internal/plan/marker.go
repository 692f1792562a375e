package plan

import "keyward/internal/acl"

// restoreMarkers recognises the objects to whose description somebody has added text after the marker. Otherwise
// they would have lost their name and their owner, so a removal would pass them over and a sync would make a second.
//
// A description that the request itself gives is the user's own text, whatever it contains.
func (b *builder) restoreMarkers() {
	var restored []acl.Object
	for o := range b.Existing.Objects() {
		if withMarker, found := acl.WithDisplacedMarker(o); found && !b.givesDescription(o.Base().Description) {
			restored = append(restored, withMarker)
		}
	}
	for _, o := range restored {
		b.Existing.Put(o)
		b.Desired.Put(o)
	}
}

func (b *builder) givesDescription(description string) bool {
	for _, spec := range b.Request.Specs {
		if spec.description() == description {
			return true
		}
	}
	return false
}
