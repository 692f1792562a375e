package main

import (
	"encoding/json"

	"keyward/internal/option"
)

// This file writes the JSON Schemas of an estate file and of a project file.
// They are as lenient as the decoder, so that they refuse no valid file.

type jsonSchema = map[string]any

func fileSchema(title string, options []option.Option) (string, error) {
	definitions := jsonSchema{}
	for _, list := range options {
		definitions[list.Name] = valueSchema(list)
	}
	schema := mappingSchema(options, reference)
	schema["$schema"] = "http://json-schema.org/draft-07/schema#"
	schema["$comment"] = notice
	schema["title"] = title
	schema["definitions"] = definitions
	text, err := json.MarshalIndent(schema, "", " ")
	return string(text) + "\n", err
}

func reference(o option.Option) jsonSchema { return jsonSchema{"$ref": "#/definitions/" + o.Name} }

func mappingSchema(options []option.Option, schemaOf func(option.Option) jsonSchema) jsonSchema {
	properties, required := jsonSchema{}, []string{}
	for _, o := range options {
		for _, name := range append([]string{o.Name}, o.Aliases...) {
			properties[name] = schemaOf(o)
		}
		if o.Required && o.Aliases == nil {
			required = append(required, o.Name)
		}
	}
	return jsonSchema{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

// valueSchema lets any value be a text, which is how a recipe's parameter, and a list with commas, are written.
func valueSchema(o option.Option) jsonSchema {
	if o.Brief && o.Value.Type == option.ListName { // a list of a recipe
		return reference(o)
	}
	schema := jsonSchema{}
	if o.Value.Options != nil {
		schema = mappingSchema(o.Value.Options, valueSchema)
		schema["type"] = []string{"object", "string", "integer"}
	}
	types := []string{"string", "integer", "null"}
	switch o.Value.Type {
	case option.ListName:
		schema, types = jsonSchema{"items": schema}, append(types, "array")
	case option.RawName:
		if o.Name == "rules" || o.Name == "at_most" { // a mapping is Consul's JSON, and not one typed rule
			schema = jsonSchema{"items": schema}
		}
		types = append(types, "array", "object", "number", "boolean")
	case option.DictName:
		types = append(types, "object")
	case option.BoolName:
		types = append(types, "boolean")
	case option.StrName, option.PathName, option.IntName:
	}
	if o.Choices != nil {
		schema["anyOf"] = []jsonSchema{{"enum": o.Choices}, {"pattern": `\$\{var\.`}}
	}
	schema["type"], schema["description"] = types, o.Doc
	return schema
}
