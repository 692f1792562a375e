package calls

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Scoped is why the needs of a call for another place are unknown.
const Scoped = "the call is for a peer, a namespace or a partition"

// IsOtherPlace reports whether a name is that of a namespace or partition other than the default one.
func IsOtherPlace(name string) bool { return name != "" && name != "default" }

func isScoped(call Call) bool {
	isGiven := func(parameter string) bool { return call.Query.Get(parameter) != "" }
	return IsOtherPlace(call.Query.Get("ns")) || IsOtherPlace(call.Query.Get("partition")) ||
		slices.ContainsFunc([]string{"peer", "sg", "sameness-group"}, isGiven) ||
		ReadsBody(call) && namesOtherPlace(gjson.ParseBytes(call.Body), 0)
}

// freeFields hold the user's own keys, among which "namespace" is common.
var freeFields = []string{"meta", "nodemeta", "servicemeta", "config", "arguments", "header"}

func namesOtherPlace(j gjson.Result, depth int) (found bool) {
	const deepest = 8
	if j.Type != gjson.JSON || depth > deepest {
		return false
	}
	for key, value := range j.ForEach {
		switch name := strings.ToLower(strings.ReplaceAll(key.Str, "_", "")); {
		case slices.Contains([]string{"namespace", "partition", "destinationns"}, name) && IsOtherPlace(value.Str):
			return true
		case !slices.Contains(freeFields, name) && namesOtherPlace(value, depth+1):
			return true
		}
	}
	return false
}

// QueryOf returns a request's parameters, together with the namespace and partition that its headers name.
func QueryOf(request *http.Request) url.Values {
	query := request.URL.Query()
	for parameter, header := range map[string]string{"ns": "X-Consul-Namespace", "partition": "X-Consul-Partition"} {
		if query.Get(parameter) == "" && request.Header.Get(header) != "" {
			query.Set(parameter, request.Header.Get(header))
		}
	}
	return query
}
