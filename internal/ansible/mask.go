package ansible

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// fieldMasker masks the secrets that have found their way into a result through a name, a description or a rule.
type fieldMasker struct {
	mask func(string) string
	// documented has the paths at which a result is meant to hold a secret.
	documented []string
	// masked has the paths at which something was masked.
	masked map[string]bool
}

// maskFields returns the fields without any secret outside its documented place, and the paths that had one.
func maskFields(fields map[string]any, returns []Return, mask func(string) string) (map[string]any, []string) {
	m := fieldMasker{mask: mask, masked: map[string]bool{}}
	for _, field := range returns {
		m.documented = append(m.documented, field.Secrets...)
	}
	result := make(map[string]any, len(fields))
	for name, value := range fields {
		result[name] = m.field(name, value)
	}
	return result, slices.Sorted(maps.Keys(m.masked))
}

// field works on a value's JSON form, which has only maps, lists and scalars.
func (m fieldMasker) field(name string, value any) any {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // results are plain data
	}
	// With an escape in it, the text could hide a secret from a search.
	if text := string(encoded); m.mask(text) == text && !bytes.Contains(encoded, []byte(`\u`)) {
		return value
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	var plain any
	if err := decoder.Decode(&plain); err != nil {
		panic(err)
	}
	return m.value(name, plain)
}

func (m fieldMasker) value(path string, value any) any {
	if slices.Contains(m.documented, path) {
		return value
	}
	switch v := value.(type) {
	case string:
		return m.text(path, v)
	case []any:
		for i, element := range v {
			v[i] = m.value(path, element)
		}
	case map[string]any:
		mapping := make(map[string]any, len(v))
		for key, element := range v {
			key = m.text(path, key)
			mapping[key] = m.value(path+"."+key, element)
		}
		return mapping
	}
	return value
}

func (m fieldMasker) text(path, text string) string {
	masked := m.mask(text)
	if masked != text {
		m.masked[path] = true
	}
	return masked
}
