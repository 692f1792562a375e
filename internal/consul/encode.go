package consul

import (
	"maps"
	"reflect"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
)

type object = map[string]any

// JSON gives an object as Consul shows it, or would once it is written. What the
// server last sent is the base, so fields that we do not know stay as they are.
func JSON(o acl.Object) map[string]any {
	result, was := object{}, object{}
	if raw := o.Base().Raw; raw != "" {
		result, was = decodeObject(raw), wire(decoders[o.Kind()](gjson.Parse(raw)))
	}
	if o.Base().Partial { // a list has no rules, and shows as null what a read leaves out
		maps.DeleteFunc(result, func(_ string, value any) bool { return value == nil })
		delete(was, "Rules")
	}
	for key, value := range wire(o) {
		switch {
		case reflect.DeepEqual(was[key], value):
		// An older server refuses a field that it does not know, even an empty one.
		case (acl.Field{Value: value}).Empty() && !alwaysShown[key]:
			delete(result, key)
		default:
			result[key] = value
		}
	}
	return result
}

var alwaysShown = map[string]bool{"Description": true, "Rules": true, "Local": true, "Selector": true}

// body is what a write sends.
func body(o acl.Object) object {
	fields := JSON(o)
	for _, key := range []string{"CreateIndex", "ModifyIndex", "Hash", "CreateTime"} {
		delete(fields, key)
	}
	if token, ok := o.(*acl.Token); ok && token.Raw != "" {
		for _, key := range []string{"SecretID", "Rules", "Legacy", "ExpirationTTL"} {
			delete(fields, key)
		}
	}
	addEmptyVariables(fields)
	return fields
}

// addEmptyVariables gives {} to each template that has no variables. Where they are absent, the
// leader of a secondary datacenter crashes as it replicates the role or token. The token of a
// login gets its variables from the binding rule.
func addEmptyVariables(fields object) {
	templates, _ := fields["TemplatedPolicies"].([]any)
	for _, element := range templates {
		if template, ok := element.(object); ok && template["TemplateVariables"] == nil {
			template["TemplateVariables"] = object{}
		}
	}
	if fields["BindType"] == "templated-policy" && fields["BindVars"] == nil {
		fields["BindVars"] = object{}
	}
}

// wire gives the fields that we know, under Consul's names.
func wire(o acl.Object) object {
	meta := o.Base()
	fields := object{"Name": meta.Name, "Description": meta.Marker.Join(meta.Description)}
	switch v := o.(type) {
	case *acl.Policy:
		fields["Datacenters"] = v.Datacenters
		if v.Rules != nil {
			fields["Rules"] = v.Rules.Text
		}
	case *acl.Role:
		wireGrants(fields, v.Grants)
	case *acl.Token:
		delete(fields, "Name")
		wireGrants(fields, v.Grants)
		fields["AccessorID"], fields["SecretID"], fields["Local"] = knownID(v.ID), v.Secret, v.Local
		if v.Lifetime != 0 {
			fields["ExpirationTTL"] = v.Lifetime.String()
		}
	case *acl.AuthMethod:
		fields["Type"], fields["DisplayName"], fields["TokenLocality"], fields["Config"] = v.Type, v.DisplayName, v.TokenLocality, object(v.Config)
		if fields["MaxTokenTTL"] = ""; v.MaxTokenTTL != 0 {
			fields["MaxTokenTTL"] = v.MaxTokenTTL.String()
		}
	case *acl.BindingRule:
		delete(fields, "Name")
		if v.Name != "" {
			fields["Description"] = v.Marker.Join(v.Name + acl.NameSeparator + v.Description)
		}
		fields["AuthMethod"], fields["Selector"], fields["BindType"], fields["BindName"] = v.AuthMethod, v.Selector, v.BindType, v.BindName
		fields["BindVars"] = wireVariables(v.BindVars)
	}
	return fields
}

func knownID(id string) string {
	if acl.IsPlanned(id) {
		return ""
	}
	return id
}

// wireGrants links to an object that the same plan creates by its name.
func wireGrants(fields object, g acl.Grants) {
	link := func(l acl.Link) object { return object{"ID": knownID(l.ID), "Name": l.Name} }
	fields["Policies"], fields["Roles"] = wireList(g.Policies, link), wireList(g.Roles, link)
	fields["ServiceIdentities"] = wireList(g.Services, func(s acl.ServiceIdentity) object {
		return object{"ServiceName": s.Name, "Datacenters": s.Datacenters}
	})
	fields["NodeIdentities"] = wireList(g.Nodes, func(n acl.NodeIdentity) object {
		return object{"NodeName": n.Name, "Datacenter": n.Datacenter}
	})
	fields["TemplatedPolicies"] = wireList(g.Templates, func(t acl.Template) object {
		return object{"TemplateName": t.Name, "TemplateVariables": wireVariables(t.Variables), "Datacenters": t.Datacenters}
	})
}

func wireList[T any](list []T, encode func(T) object) (objects []any) {
	for _, element := range list {
		fields := encode(element)
		for key, value := range fields {
			if (acl.Field{Value: value}).Empty() {
				delete(fields, key)
			}
		}
		objects = append(objects, fields)
	}
	return objects
}

func wireVariables(values map[string]string) object {
	fields := object{}
	for name, value := range values {
		fields[name] = value
	}
	return fields
}
