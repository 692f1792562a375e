package document

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
)

// ParseJSON reads JSON, and nothing else.
func ParseJSON(text []byte) (any, error) {
	err := json.Unmarshal(text, new(json.RawMessage))
	invalid, isInvalid := errors.AsType[*json.SyntaxError](err)
	switch {
	case !isInvalid:
		return parseValidJSON(text)
	case strings.Contains(invalid.Error(), "max depth"):
		return nil, overLimit{errorAt(text, int(invalid.Offset)-1, tooDeep)}
	}
	return nil, errorAt(text, int(invalid.Offset)-1, "not valid JSON")
}

// parseValidJSON does not use encoding/json, which silently lets the last of two equal keys win.
func parseValidJSON(text []byte) (any, error) { return fromJSON(gjson.ParseBytes(text), text, 0) }

func fromJSON(value gjson.Result, text []byte, depth int) (any, error) {
	switch {
	case value.Type == gjson.JSON && depth == MaxDepth:
		return nil, overLimit{errorAt(text, value.Index, tooDeep)}
	case value.IsObject():
		return fromJSONObject(value, text, depth+1)
	case value.IsArray():
		return fromJSONArray(value, text, depth+1)
	case value.Type == gjson.Number:
		return json.Number(value.Raw), nil
	}
	return value.Value(), nil
}

func fromJSONObject(object gjson.Result, text []byte, depth int) (any, error) {
	mapping := map[string]any{}
	for key, element := range object.ForEach {
		if _, repeated := mapping[key.Str]; repeated {
			return nil, errorAt(text, key.Index, repeatedKey(key.Str))
		}
		value, err := fromJSON(element, text, depth)
		if err != nil {
			return nil, err
		}
		mapping[key.Str] = value
	}
	return mapping, nil
}

func fromJSONArray(array gjson.Result, text []byte, depth int) (any, error) {
	list := []any{}
	for _, element := range array.ForEach {
		value, err := fromJSON(element, text, depth)
		if err != nil {
			return nil, err
		}
		list = append(list, value)
	}
	return list, nil
}
