package acl

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"
)

// Objects are read with gjson, because the structs of Consul's client library drop the
// fields that they do not know, which include the rules of a legacy token.

type jsonObject = map[string]any

// Decode reads an object from Consul's answer to a read or a write.
func Decode(kind Kind, j gjson.Result) Object {
	info := kinds[kind]
	o := info.newObject()
	meta := o.Base()
	meta.Raw = j.Raw
	for key, value := range j.ForEach {
		if key.Str == info.idInJSON {
			meta.ID = value.Str
		}
		if key.Str == "Description" {
			meta.Description, meta.Marker = SplitMarker(value.Str)
		}
		if field := info.fieldInJSON(key.Str); field != nil {
			field.Value.decode(o, value)
		}
	}
	o.finishDecoding(j)
	return o
}

// DecodeListEntry reads an object from Consul's list, which for some kinds shows only a part of it.
func DecodeListEntry(kind Kind, j gjson.Result) Object {
	o := Decode(kind, j)
	o.Base().IsListEntry = !kinds[kind].listedInFull
	if policy, ok := o.(*Policy); ok {
		policy.Rules = nil
	}
	return o
}

// DecodeList decodes each element of a JSON array. It returns nil for anything else.
func DecodeList[T any](list gjson.Result, decode func(gjson.Result) T) []T {
	if !list.IsArray() {
		return nil
	}
	var elements []T
	for _, element := range list.ForEach {
		elements = append(elements, decode(element))
	}
	return elements
}

func (info *kindInfo) fieldInJSON(name string) *Field {
	for _, field := range info.fields {
		if field.JSON == name && name != "" {
			return field
		}
	}
	return nil
}

// JSON returns an object as Consul shows it, or would once it is written. It starts from what
// the server last sent, so the fields that we do not know, or have not changed, stay as they are.
func JSON(o Object) map[string]any {
	meta := o.Base()
	result := decodeJSONObject(meta.Raw)
	var storedFields jsonObject
	if meta.IsStored() {
		storedFields = encode(Decode(o.Kind(), gjson.Parse(meta.Raw)))
	}
	if meta.IsListEntry {
		// A list has no rules, and it shows as null what a read leaves out.
		delete(storedFields, "Rules")
		maps.DeleteFunc(result, func(_ string, value any) bool { return value == nil })
	}
	for name, value := range encode(o) {
		switch {
		case reflect.DeepEqual(storedFields[name], value):
		case value == nil:
			delete(result, name)
		default:
			result[name] = value
		}
	}
	return result
}

// encode returns the fields that we know under Consul's names, with nil for those that are to be left out.
func encode(o Object) jsonObject {
	fields := jsonObject{"Description": o.StoredDescription()}
	for _, field := range fieldsOf(o) {
		if field.JSON != "" {
			fields[field.JSON] = field.encode(o)
		}
	}
	return fields
}

func (f *Field) encode(o Object) any {
	value := f.Value.encode(o)
	if isBlank(value) && !f.AlwaysSent {
		return nil
	}
	return value
}

// isBlank is true for the JSON values null, false, "", [] and {}.
func isBlank(value any) bool {
	v := reflect.ValueOf(value)
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
		return v.Len() == 0
	}
	return !v.IsValid() || v.IsZero()
}

// decodeJSONObject keeps numbers as they are written. It returns an empty map for anything but an object.
func decodeJSONObject(raw string) jsonObject {
	var object jsonObject
	decoder := json.NewDecoder(strings.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&object) != nil || object == nil {
		return jsonObject{}
	}
	return object
}
