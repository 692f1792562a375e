package ansible

// Values are decoded options. Each getter gives the zero value for an omitted one.
type Values struct {
	At Path
	// Faulty is true when one of these options has been reported, so that later
	// checks need not call it missing.
	Faulty bool
	fields map[string]any
}

// Has reports whether an option was given or has a default.
func (v Values) Has(name string) bool { _, ok := v.fields[name]; return ok }

// Raw returns an option of type Raw.
func (v Values) Raw(name string) any { return v.fields[name] }

// String returns an option of type Str or File.
func (v Values) String(name string) string { return get[string](v, name) }

// Int returns an option of type Int.
func (v Values) Int(name string) int { return get[int](v, name) }

// Bool returns an option of type Bool.
func (v Values) Bool(name string) bool { return get[bool](v, name) }

// Mapping returns a Dict option that has no fields declared.
func (v Values) Mapping(name string) map[string]any { return get[map[string]any](v, name) }

// Object returns a Dict option that has fields declared.
func (v Values) Object(name string) Values { return get[Values](v, name) }

// Strings returns a List of Str.
func (v Values) Strings(name string) []string { return elements[string](v, name) }

// Objects returns a List of Dict.
func (v Values) Objects(name string) []Values { return elements[Values](v, name) }

// Optional keeps "omitted" (nil) apart from the zero value.
func Optional[T string | int | bool](v Values, name string) *T {
	if value, ok := v.fields[name].(T); ok {
		return &value
	}
	return nil
}

func get[T any](v Values, name string) T {
	value, _ := v.fields[name].(T)
	return value
}

// elements returns nil for an omitted list, and a non-nil slice for an empty one.
func elements[T any](v Values, name string) []T {
	list, ok := v.fields[name].([]any)
	if !ok {
		return nil
	}
	typed := make([]T, len(list))
	for i, element := range list {
		typed[i], _ = element.(T)
	}
	return typed
}
