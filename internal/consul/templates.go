package consul

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/consul/api"
	"github.com/tidwall/gjson"

	"keyward/internal/acl"
)

func (c *Client) templateList(ctx context.Context) (fact, error) {
	return c.learnBy(ctx, "templates", request{path: "/v1/acl/templated-policies", ownDatacenter: true})
}

// Templates returns the templates that the agent lists, or nil if it lists none.
func (c *Client) Templates(ctx context.Context) (acl.TemplateCatalog, error) {
	list, err := c.templateList(ctx)
	if err != nil || !list.IsObject() {
		return nil, err
	}
	catalog := acl.TemplateCatalog{}
	for name, template := range list.Map() {
		schema := gjson.Parse(template.Get("Schema").Str) // a JSON Schema, or ""
		catalog[name] = acl.TemplateSchema{
			Variables: slices.Sorted(maps.Keys(schema.Get("properties").Map())),
			Required:  texts(schema.Get("required")),
		}
	}
	return catalog, nil
}

// TemplateRules returns the rules of a template, or nil if the agent does not show them.
func (c *Client) TemplateRules(ctx context.Context, template acl.Template) (*acl.Rules, error) {
	policy, err := c.learnBy(ctx, "preview "+template.Call(), request{call: c.preview(template)})
	if err != nil || policy.refusal != 0 {
		return nil, err
	}
	return &acl.Rules{Text: policy.Get("Rules").Str}, nil
}

// preview is a POST, but changes nothing.
func (c *Client) preview(template acl.Template) func(*api.QueryOptions) (any, error) {
	return func(q *api.QueryOptions) (any, error) {
		options := &api.WriteOptions{
			Token: q.Token, Datacenter: q.Datacenter, Namespace: q.Namespace, Partition: q.Partition,
		}
		call := &api.ACLTemplatedPolicy{
			TemplateName:      template.Name,
			TemplateVariables: &api.ACLTemplatedPolicyVariables{Name: template.Variables["name"]},
		}
		policy, _, err := c.api.ACL().TemplatedPolicyPreview(call, options.WithContext(q.Context()))
		return policy, err
	}
}
