package recipe

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// readings says how the programs of the built-in recipes read their settings, so that a recipe takes
// the very text that is in the program's configuration. Each gets the values of one use, and changes them.
var readings = map[string]func(values map[string]string){
	builtInPrefix + "vault":           readPath,
	builtInPrefix + "nomad-workloads": readPath,
	builtInPrefix + "nomad-namespace": readPath,
	builtInPrefix + "patroni": func(values map[string]string) {
		values["service"] = cmp.Or(values["service"], patroniService(values["scope"]))
		values["namespace"] = asFolder(withSingleSlashes(values["namespace"]))
		values["scope"] = strings.Trim(withSingleSlashes(values["scope"]), "/")
	},
}

func readPath(values map[string]string) { values["path"] = asFolder(values["path"]) }

// asFolder returns a prefix that ends in a slash and does not start with one, or an empty one.
func asFolder(path string) string {
	return strings.TrimPrefix(strings.TrimSuffix(path, "/")+"/", "/")
}

var slashes = regexp.MustCompile(`/+`)

func withSingleSlashes(path string) string { return slashes.ReplaceAllString(path, "/") }

// patroniService returns the name under which Patroni registers a scope.
func patroniService(scope string) string {
	const longest = 230
	var name strings.Builder
	for _, r := range strings.ToLower(scope) {
		switch {
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
			name.WriteRune(r)
		case strings.ContainsRune("-_. ", r):
			name.WriteByte('-')
		default:
			fmt.Fprintf(&name, "u%04d", r)
		}
	}
	return name.String()[:min(name.Len(), longest)]
}

// readAsTheProgram applies the reading of the recipe, if it has one.
func (v *Values) readAsTheProgram() {
	read := readings[v.recipe.Name]
	if read == nil {
		return
	}
	values := map[string]string{}
	for name := range v.recipe.Parameters {
		values[name], _ = v.get(name)
	}
	read(values)
	v.element = values
}
