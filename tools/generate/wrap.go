package main

import (
	"errors"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxLine = 120

var (
	// lineStart is the indentation of a line of YAML, with the dashes of lists.
	lineStart = regexp.MustCompile(`^[ -]*`)
	// beforeWord is a place where a text may go on in the next line.
	beforeWord = regexp.MustCompile(`\S [\w(]`)
)

// wrapYAML breaks the long lines that the YAML library writes, which Ansible's checks refuse.
func wrapYAML(text string) (string, error) {
	var wrapped strings.Builder
	for line := range strings.Lines(text) {
		indent := strings.Repeat(" ", len(lineStart.FindString(line))+2)
		for len(line) > maxLine {
			breaks := beforeWord.FindAllStringIndex(line[:maxLine], -1)
			if len(breaks) == 0 {
				break
			}
			space := breaks[len(breaks)-1][0] + 1
			wrapped.WriteString(line[:space] + "\n")
			line = indent + line[space+1:]
		}
		wrapped.WriteString(line)
	}
	var before, after any
	err := errors.Join(yaml.Unmarshal([]byte(text), &before), yaml.Unmarshal([]byte(wrapped.String()), &after))
	if err == nil && !reflect.DeepEqual(before, after) {
		err = errors.New("breaking long lines has changed the documentation")
	}
	return wrapped.String(), err
}
