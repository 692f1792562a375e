package access_test

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"keyward/internal/access"
	"keyward/internal/access/cachekey"
	"keyward/internal/access/diff"
	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// Cases with equal keys are worked out only once, so a field that a key leaves out would give one the answer of another.
// Each test here changes every field of a type in turn. A new field fails it, until the key or the list beside it has that.

// labels are the fields that say what an object is called, or how it was read, and not what it grants.
var labels = []string{"ID", "Name", "Description", "Marker", "MarkerIsDisplaced", "IsListEntry", "Raw"}

func under(parent string, fields ...string) (paths []string) {
	for _, field := range fields {
		paths = append(paths, parent+"."+field)
	}
	return paths
}

func TestTheKeyOfATokenHasEveryField(t *testing.T) {
	leftOut := append(under("Meta", labels...), "Secret", "NativeName", "AuthMethod", "Issuer", "Lifetime", "ExpiresAt", "MaybeLegacy", "Placeholder", "Legacy")
	checkKey(t, leftOut, func(token acl.Token) string { return string(access.LinksOf(&token)) })

	// Legacy rules count only in a token that has nothing else.
	legacy := func(text string) access.Links {
		return access.LinksOf(&acl.Token{Legacy: acl.NewRules(text, rules.Legacy(text))})
	}
	if legacy(`operator = "read"`) == legacy(`operator = "write"`) {
		t.Error("the key leaves out Legacy")
	}
}

func TestTheKeyOfARuleHasEveryField(t *testing.T) {
	checkKey(t, nil, func(rule rules.Rule) string {
		var k cachekey.Key
		k.Rule(rule)
		return string(k)
	})
}

func TestTheKeyOfASourceHasEveryField(t *testing.T) {
	// A route shows only the name of its role. The rules go into a key one by one, or by the ID of their policy.
	ofRole := slices.DeleteFunc(append(under("LinkPath.Role.Meta", labels...), "LinkPath.Role.Meta.OtherDatacenter", "LinkPath.Role.Grants"),
		func(path string) bool { return path == "LinkPath.Role.Meta.Name" })
	checkKey(t, append(ofRole, "Policy", "Rules"), func(source access.Source) string {
		var k cachekey.Key
		source.AddSourceTo(&k)
		return string(k)
	})
}

func TestTheKeyOfADeltaHasEveryField(t *testing.T) {
	// The digest stands for the shared names, and the other fields only word it.
	checkKey(t, []string{"Reason", "listsByRead", "shared.Number", "shared.Names"}, diff.Delta.Key)
}

func TestTheKeyOfAnExpectationHasEveryField(t *testing.T) {
	checkKey(t, []string{"At", "Call.mapping"}, expect.Expectation.Key) // the mapping follows from the call
}

func TestAFieldThatAKeyLeavesOutIsNoticed(t *testing.T) {
	type grown struct {
		Known string
		Inner []struct{ added bool }
	}
	got := fieldsWithoutEffect(nil, func(value grown) string { return value.Known })
	if !slices.Equal(got, []string{"Inner.added"}) {
		t.Errorf("got %q", got)
	}
}

func checkKey[T any](t *testing.T, leftOut []string, keyOf func(T) string) {
	t.Helper()
	for _, path := range fieldsWithoutEffect(leftOut, keyOf) {
		t.Errorf("the key leaves out %s; add it to the key, or to this test if no answer can depend on it", path)
	}
}

func fieldsWithoutEffect[T any](leftOut []string, keyOf func(T) string) (paths []string) {
	var usual T
	all := filler{leftOut: leftOut}
	all.fill(reflect.ValueOf(&usual).Elem(), "")
	for _, path := range all.paths {
		var other T
		one := filler{leftOut: leftOut, changed: path}
		one.fill(reflect.ValueOf(&other).Elem(), "")
		if keyOf(other) == keyOf(usual) {
			paths = append(paths, path)
		}
	}
	return paths
}

// filler gives every field a value, and another one to the field that is changed.
type filler struct {
	leftOut, paths []string
	changed        string
}

func (f *filler) fill(value reflect.Value, path string) {
	if slices.Contains(f.leftOut, path) {
		return
	}
	value = reflect.NewAt(value.Type(), value.Addr().UnsafePointer()).Elem() // so that private fields can be set too
	number := 1
	if path == f.changed {
		number = 2
	}
	switch value.Kind() {
	case reflect.Struct:
		for field, inner := range value.Fields() {
			f.fill(inner, strings.TrimPrefix(path+"."+field.Name, "."))
		}
		return
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		f.fill(value.Elem(), path)
		return
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		f.fill(value.Index(0), path)
		return
	case reflect.Map:
		key, element := reflect.New(value.Type().Key()).Elem(), reflect.New(value.Type().Elem()).Elem()
		f.fill(key, path+".key")
		f.fill(element, path+".value")
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(key, element)
		return
	case reflect.String:
		value.SetString(strconv.Itoa(number))
	case reflect.Bool:
		value.SetBool(number == 2)
	default:
		value.Set(reflect.ValueOf(number).Convert(value.Type()))
	}
	f.paths = append(f.paths, path)
}
