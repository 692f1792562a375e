package redact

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

// Fields returns the fields of a result without any secret, and the paths that had one. The documented paths,
// such as "token.SecretID", are meant to hold a secret. A path passes through lists without an index.
func (s *Secrets) Fields(fields map[string]any, documented []string) (masked map[string]any, paths []string) {
	m := fieldMasker{mask: s.LongMasker(), documented: documented, masked: map[string]bool{}}
	masked = make(map[string]any, len(fields))
	for name, value := range fields {
		masked[name] = m.field(name, value)
	}
	return masked, slices.Sorted(maps.Keys(m.masked))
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
