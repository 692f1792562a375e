package acl

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Field is one thing that an object says, under the name of its option.
type Field struct {
	Name  string
	Value any
}

// Empty reports whether the field says nothing.
func (f Field) Empty() bool {
	if r, ok := f.Value.(*Rules); ok {
		return r == nil || r.Set().Empty()
	}
	value := reflect.ValueOf(f.Value)
	if value.Kind() == reflect.Slice || value.Kind() == reflect.Map {
		return value.Len() == 0
	}
	return value.IsZero()
}

func (f Field) equal(o Field) bool {
	switch a := f.Value.(type) {
	case *Rules:
		b, _ := o.Value.(*Rules)
		return a == b || a != nil && b != nil && (a.Text == b.Text || a.Set().Equal(b.Set()))
	case Config:
		b, _ := o.Value.(Config)
		return a.Equal(b)
	}
	return reflect.DeepEqual(f.Value, o.Value) || slices.Equal(f.lines(nil), o.lines(nil))
}

// Same reports whether two objects of one kind say the same.
func Same(a, b Object) bool { return slices.EqualFunc(a.Fields(), b.Fields(), Field.equal) }

// Describe renders an object for a diff: rules as HCL, links by name, no secret.
// Against earlier, the object's last state if any, it tells which credentials changed.
func Describe(o, earlier Object) string {
	if o == nil {
		return ""
	}
	var previous Config
	if method, ok := earlier.(*AuthMethod); ok {
		previous = method.Config
	}
	lines := []string{Title(o)}
	for _, field := range o.Fields() {
		if field.Name != "name" || o.Kind() >= TokenKind { // the others' titles say it
			lines = append(lines, field.lines(previous)...)
		}
	}
	return strings.Join(lines, "\n  ") + "\n"
}

func (f Field) lines(previous Config) []string {
	if f.Empty() {
		return nil
	}
	var items []string
	bullet := "- "
	switch v := f.Value.(type) {
	case string:
		return []string{f.Name + ": " + strconv.Quote(v)}
	case bool, int, time.Duration:
		return []string{fmt.Sprintf("%s: %v", f.Name, v)}
	case map[string]string:
		return []string{f.Name + ": " + variables(v)}
	case *Rules:
		items, bullet = strings.Split(strings.TrimSuffix(v.Set().Render(), "\n"), "\n"), ""
	case Config:
		items, bullet = v.lines(previous), ""
	case []string:
		items = v
	case []ServiceIdentity:
		items = Texts(v)
	case []NodeIdentity:
		items = Texts(v)
	case []Template:
		items = Texts(v)
	}
	lines := []string{f.Name + ":"}
	for _, item := range items {
		lines = append(lines, "  "+bullet+item)
	}
	return lines
}

func (c Config) lines(previous Config) []string {
	values, old := c.canonical(), previous.canonical()
	var lines []string
	for key := range c {
		value := values[FoldKey(key)]
		if was, had := old[FoldKey(key)]; IsCredential(key) && had && was != value {
			value = Hidden + " (changed)"
		} else if IsCredential(key) {
			value = Hidden
		}
		lines = append(lines, key+": "+value)
	}
	slices.Sort(lines)
	return lines
}
