package lint

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"

	"keyward/internal/document"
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
