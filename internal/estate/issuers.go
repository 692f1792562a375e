package estate

import (
	"keyward/internal/acl"
	"keyward/internal/option"
	"keyward/internal/plan"
)

type issuerArgs struct {
	spec plan.IssuerSpec
	// token takes the links and identities.
	token acl.Token
	given acl.FieldSet
}

// IssuersOption declares the option "issuers".
func IssuersOption(issuers *[]plan.IssuerSpec) option.Option {
	element := option.Convert(option.Struct((*issuerArgs).options), readIssuer)
	return option.Option{
		Name: "issuers", Value: option.Into(issuers, option.ListOf(element)),
		Doc: "The programs that make tokens themselves, such as Vault's secrets engine, with what their tokens get. " +
			"An issuer counts wherever a login does. Its service identity may be `*`, for that of any service.",
	}
}

func (a *issuerArgs) options() []option.Option {
	return append([]option.Option{
		{
			Name: "name", Value: option.Into(&a.spec.Name, option.Text), Required: true, IfEmpty: "give a name",
			Doc: "The name by which results and assertions refer to it, as in `issuer:NAME`.",
		},
		{
			Name: "description_prefix", Value: option.Into(&a.spec.DescriptionPrefix, option.Text),
			Required: true, IfEmpty: "say how the descriptions of its tokens start",
			Doc: "How the descriptions of its tokens start. Such a token is not unmanaged, unless it has further links.",
		},
	}, acl.GrantOptions(&a.token, &a.given)...)
}

func readIssuer(_ option.Input, parsed option.Parsed[issuerArgs]) (plan.IssuerSpec, bool) {
	spec := parsed.Value.spec
	spec.Origin, spec.Grants = parsed.Origin, parsed.Value.token.Grants
	return spec, true
}
