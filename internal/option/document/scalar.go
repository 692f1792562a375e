package document

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// Ansible reads YAML 1.1, and our parser a mixture of 1.1 and 1.2. This file gives a scalar the value that it has in
// a task. Where that would surprise its author, or differs between releases of Ansible, it refuses the scalar.

// Octal is a whole number with a leading zero, as it is written. It suits a file's mode, and little else.
type Octal string

// Time is one in RFC 3339 without quotes. Ansible rewrites it, so it suits only an option that takes a time.
type Time string

// RewrittenTime is the error for a time in any other place.
const RewrittenTime = "Ansible reads this as a time, and rewrites it; quote it"

// The tags of scalars.
const (
	textTag   = "!!str"
	nullTag   = "!!null"
	boolTag   = "!!bool"
	intTag    = "!!int"
	floatTag  = "!!float"
	timeTag   = "!!timestamp"
	mergeTag  = "!!merge"
	valueTag  = "!!value"
	unsafeTag = "!unsafe"
)

var (
	intForm   = regexp.MustCompile(`^[-+]?(0b[01_]+|0[0-7_]*|0x[[:xdigit:]_]+|[1-9][\d_]*(:[0-5]?\d)*)$`)
	floatForm = regexp.MustCompile(`^([-+]?\d[\d_]*\.[\d_]*([eE][-+]\d+)?|\.\d[\d_]*([eE][-+]\d+)?|` +
		`[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
	timeForm = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|` +
		`\d{4}-\d\d?-\d\d?([Tt]|[ \t]+)\d\d?:\d\d:\d\d(\.\d*)?([ \t]*(Z|[-+]\d\d?(:\d\d)?))?)$`)
	decimalForm = regexp.MustCompile(`^(0|-?[1-9]\d*)$`)
	octalForm   = regexp.MustCompile(`^0[0-7]+$`)
)

// impliedTag returns the tag of a scalar that has neither a tag nor quotes.
func impliedTag(text string) string {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nullTag
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON",
		"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return boolTag
	case "<<":
		return mergeTag
	case "=":
		return valueTag
	}
	switch {
	case !strings.ContainsAny(text[:1], "+-.0123456789"): // most texts need no pattern
	case intForm.MatchString(text):
		return intTag
	case floatForm.MatchString(text):
		return floatTag
	case timeForm.MatchString(text):
		return timeTag
	}
	return textTag
}

// tagOf returns the tag that a scalar has for Ansible.
func tagOf(node *yaml.Node) (string, error) {
	switch {
	case node.Style == 0:
		return impliedTag(node.Value), nil
	case node.Style&yaml.TaggedStyle == 0, node.ShortTag() == textTag:
		return textTag, nil
	}
	switch given, implied := node.ShortTag(), impliedTag(node.Value); {
	case given == implied, given == unsafeTag && implied == textTag:
		return implied, nil
	case given == unsafeTag:
		return "", errorAtNode(node, "releases of Ansible differ on whether this is text under the tag !unsafe; "+
			"leave the tag out, and quote it if it is text")
	}
	return "", tagError(node)
}

func tagError(node *yaml.Node) error {
	switch {
	case node.Tag == "!vault":
		return errorAtNode(node, "the tag !vault is not understood here; write the plain value, "+
			"and encrypt the whole file with ansible-vault")
	case strings.HasPrefix(node.ShortTag(), "!!"):
		return errorAtNode(node, "this tag does not fit its value, or is not understood here; leave it out")
	}
	return errorAtNode(node, `this tag is not understood here; quote a value that starts with "!"`)
}

func scalarValue(node *yaml.Node) (any, error) {
	tag, err := tagOf(node)
	if err != nil {
		return nil, err
	}
	switch text := node.Value; tag {
	case textTag:
		return text, nil
	case nullTag:
		return nil, nil
	case boolTag:
		return slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(text)), nil
	case intTag:
		return intValue(node)
	case floatTag:
		return floatValue(node)
	case timeTag:
		return timeValue(node)
	}
	return nil, errorAtNode(node, "this symbol has a meaning of its own in YAML; quote it")
}

const otherNotation = "Ansible reads this as a number in another notation, as it turns 1:30 into 90; " +
	"quote it if it is text, and otherwise write it in plain digits"

func intValue(node *yaml.Node) (any, error) {
	switch {
	case decimalForm.MatchString(node.Value):
		return json.Number(node.Value), nil
	case octalForm.MatchString(node.Value):
		return Octal(node.Value), nil
	}
	return nil, errorAtNode(node, otherNotation)
}

// floatValue writes the number as Python does.
func floatValue(node *yaml.Node) (any, error) {
	number, err := strconv.ParseFloat(node.Value, 64)
	switch size := math.Abs(number); {
	case err != nil || !json.Valid([]byte(node.Value)):
		return nil, errorAtNode(node, otherNotation)
	case size >= 1e16 || size < 1e-4 && size != 0:
		return json.Number(strconv.FormatFloat(number, 'e', -1, 64)), nil
	case number == math.Trunc(number):
		return json.Number(strconv.FormatFloat(number, 'f', 1, 64)), nil
	}
	return json.Number(strconv.FormatFloat(number, 'f', -1, 64)), nil
}

// timeValue gives a date as text, since Ansible passes that on as it is written.
func timeValue(node *yaml.Node) (any, error) {
	if _, err := time.Parse(time.RFC3339, node.Value); err == nil {
		return Time(node.Value), nil
	}
	if _, err := time.Parse(time.DateOnly, node.Value); err != nil {
		return nil, errorAtNode(node, RewrittenTime)
	}
	return node.Value, nil
}

// keyText returns the text of a mapping's key. Ansible rewrites one that is neither text nor a plain whole number.
func keyText(node *yaml.Node) (text string, isMerge bool, err error) {
	if node.Kind != yaml.ScalarNode {
		return "", false, errorAtNode(node, `a key must be plain text; if this is "{{", the file is not templated`)
	}
	tag, err := tagOf(node)
	isPlainNumber := tag == intTag && decimalForm.MatchString(node.Value)
	if err == nil && tag != textTag && tag != mergeTag && !isPlainNumber {
		err = errorAtNode(node, "Ansible does not read this key as text; quote it")
	}
	return node.Value, tag == mergeTag, err
}
