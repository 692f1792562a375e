package lint

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"

	"keyward/internal/document"
	"keyward/internal/estate"
	"keyward/internal/rules"
	"keyward/internal/spelling"
)

func readText(path string) ([]byte, error) {
	data, err := document.ReadFile(path)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read the file: %w", pathError.Err) // the output names the path anyway
	}
	if err != nil {
		return nil, err
	}
	return document.Text(data)
}

func isEncrypted(text []byte) bool { return bytes.HasPrefix(text, []byte("$ANSIBLE_VAULT;")) }

// yamlStart matches the first line of YAML, and that of no HCL.
var yamlStart = regexp.MustCompile(`\A(\s*#.*)*\s*(%YAML|-|\[|["']?[\w-]+["']?[ \t]*:)`)

// parse recognises a file's format by its content, because its name may be misleading.
// Rules in HCL or in Consul's JSON form stay text, so that their problems keep their position.
func parse(path string, text []byte) (any, error) {
	if yamlStart.Match(text) {
		return document.Parse(text)
	}
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return string(text), nil
	}
	content, err := document.Parse(text)
	isFlowYAML := !json.Valid(text) && slices.Contains([]string{".yml", ".yaml"}, filepath.Ext(path))
	if isEstate(content) || isFlowYAML {
		return content, err
	}
	return string(text), nil
}

// isEstate also recognises an estate whose only list is misspelt.
func isEstate(content any) bool {
	mapping, _ := content.(map[string]any)
	estateWords := append(estate.ListKeys(), "expect")
	allWords := slices.Concat(rules.Words(), []string{"rules", "policy"}, estateWords)
	for key := range mapping {
		if slices.Contains(estateWords, spelling.Closest(key, allWords)) {
			return true
		}
	}
	return false
}
