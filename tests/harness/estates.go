package harness

import (
	"fmt"
	"strings"
)

// Names gives n names for Services.
func Names(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("s", i)
	}
	return names
}

// Services is an estate with a policy, a role and a token for each name, as the
// inside of a YAML flow mapping.
func Services(names ...string) string {
	each := func(format string) string {
		elements := make([]string, len(names))
		for i, name := range names {
			elements[i] = fmt.Sprintf(format, name)
		}
		return "[" + strings.Join(elements, ", ") + "]"
	}
	return "policies: " + each("{name: %s, rules: [{service: %[1]s, policy: write}]}") +
		", roles: " + each("{name: %s, policies: [%[1]s]}") + ", tokens: " + each("{name: %s, roles: [%[1]s]}")
}
