package calls

import (
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Route is one entry of the table.
type Route struct {
	// Methods are separated by spaces.
	Methods string
	// Path may have one part in capitals, which stands for any text.
	Path string
	// Since is the first release that has the route, if that is later than 1.8.
	Since string
	// OnlyRead marks an entry that comes from Consul's source, and that no test has had a server confirm.
	OnlyRead bool

	needs                     func(*mapper)
	readsBody, bodyIsOptional bool
	// inPrimary is true if the primary datacenter judges the call.
	inPrimary bool
	// hasSecret is true if the open part of the path is a token's secret.
	hasSecret bool
}

func route(methods, below string, needs func(*mapper)) Route {
	return Route{Methods: methods, Path: "/v1/" + below, needs: needs}
}

func (r Route) since(release string) Route {
	r.Since = release
	return r
}

func (r Route) onlyRead() Route {
	r.OnlyRead = true
	return r
}

func (r Route) withBody() Route {
	r.readsBody = true
	return r
}

func (r Route) withOptionalBody() Route {
	r.bodyIsOptional = true
	return r.withBody()
}

func (r Route) judgedInPrimary() Route {
	r.inPrimary = true
	return r
}

func (r Route) withSecret() Route {
	r.hasSecret = true
	return r
}

// Table returns every route.
func Table() []Route {
	return slices.Concat(keyRoutes(), agentRoutes(), catalogRoutes(), meshRoutes(), queryRoutes(), operatorRoutes())
}

// pattern is a route for one method, with the fixed parts of its path.
type pattern struct {
	*Route
	start, end string
	isOpen     bool
}

// patterns holds them by method, with the most fixed text first.
var patterns = sync.OnceValue(func() map[string][]pattern {
	byMethod := map[string][]pattern{}
	for _, r := range Table() {
		p := pattern{Route: &r, start: r.Path}
		if first := strings.IndexFunc(r.Path, unicode.IsUpper); first >= 0 {
			p.start, p.end, p.isOpen = r.Path[:first], r.Path[strings.LastIndexFunc(r.Path, unicode.IsUpper)+1:], true
		}
		for method := range strings.FieldsSeq(r.Methods) {
			byMethod[method] = append(byMethod[method], p)
		}
	}
	for _, list := range byMethod {
		slices.SortStableFunc(list, func(a, b pattern) int { return len(b.start+b.end) - len(a.start+a.end) })
	}
	return byMethod
})

// find returns a call's route, and the text that stands for the open part of its path.
func find(call Call) (r *Route, rest string) {
	cleanPath := cleaned(call.Path)
	for _, p := range patterns()[call.Method] {
		rest, hasStart := strings.CutPrefix(cleanPath, p.start)
		rest, hasEnd := strings.CutSuffix(rest, p.end)
		if hasStart && hasEnd && (p.isOpen || rest == "") {
			return p.Route, rest
		}
	}
	return nil, ""
}

// cleaned returns the path that the agent redirects one with "//" or ".." to, and then judges.
func cleaned(given string) string {
	clean := path.Clean(given)
	if strings.HasSuffix(given, "/") {
		clean += "/"
	}
	return clean
}
