package ansible

import (
	"cmp"
	"compress/zlib"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"keyward/internal/option/document"
)

// ControllerFiles returns what the action plugin has sent for one of the paths in an option.
func (t *Task) ControllerFiles(option string, index int, path string) (source document.Location, sent bool) {
	list, _ := t.files[option].([]any)
	if index >= len(list) {
		return document.Location{}, false
	}
	return locationOf(list[index], path), true
}

// ControllerSurroundings returns what the action plugin has found around one of the paths in src.
func (t *Task) ControllerSurroundings(index int) (around document.Surroundings, sent bool) {
	list, _ := t.files["src"].([]any)
	if index >= len(list) {
		return around, false
	}
	source, _ := list[index].(map[string]any)
	around = document.Surroundings{Paths: textsOf(source["paths"]), Projects: map[string][]string{}}
	projects, _ := source["projects"].(map[string]any)
	for file, src := range projects {
		around.Projects[file] = textsOf(src)
	}
	return around, true
}

func textsOf(raw any) (texts []string) {
	list, _ := raw.([]any)
	for _, element := range list {
		texts = append(texts, fmt.Sprint(element))
	}
	return texts
}

var errNotSent = errors.New("found no such file on the controller; check its path, and write that out")

// locationOf takes a mapping in which "files" has the content of each file by its path, as zlib in base64.
// For a project file, "beside" has such a mapping for each path in its src.
func locationOf(raw any, path string) document.Location {
	sent, _ := raw.(map[string]any)
	byPath, _ := sent["files"].(map[string]any)
	source := document.Location{Path: path, IsFolder: sent["is_folder"] == true, Files: []string{filepath.Base(path)}}
	if source.IsFolder {
		source.Files = slices.Sorted(maps.Keys(byPath))
	}
	source.Read = func(below string) ([]byte, error) {
		if packed, isSent := byPath[below].(string); isSent {
			return unpack(packed)
		}
		return nil, errNotSent
	}
	links, _ := sent["links"].(map[string]any)
	source.Resolve = func(below string) string {
		resolved, _ := links[below].(string)
		return cmp.Or(resolved, below)
	}
	beside, _ := sent["beside"].(map[string]any)
	source.Open = func(below string) (document.Location, error) {
		return locationOf(beside[below], source.NameOf(below)), nil
	}
	return source
}

func unpack(packed string) ([]byte, error) {
	reader, err := zlib.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	if err != nil {
		return nil, err
	}
	return document.Read(reader)
}
