package main

import (
	"fmt"
	"strings"

	"keyward/internal/access/calls"
)

func callsPage() string {
	var page strings.Builder
	fmt.Fprintf(&page, "<!-- %s -->\n# The calls that Keyward knows\n\n", notice)
	page.WriteString("`keyward why` says what each of these calls needs. Any other call is reported as unknown.\n" +
		"A confirmed route is tried on a real server with exactly the predicted rules, and without each of them.\n" +
		"The others were only read from Consul's source or release notes. So were a transaction's reads of the catalog,\n" +
		"and the config entries for API gateways, routes, certificates, exported services,\n" +
		"JWT providers and sameness groups.\n" +
		"A route that came after 1.8 was confirmed by hand, on Consul 1.16.4.\n\n" +
		"| Methods | Path | Since Consul | Basis |\n|---|---|---|---|\n")
	for _, route := range calls.Table() {
		basis := "Confirmed"
		if route.OnlyRead {
			basis = "Only read"
		}
		fmt.Fprintf(&page, "| %s | `%s` | %s | %s |\n", route.Methods, route.Path, route.Since, basis)
	}
	return page.String()
}
