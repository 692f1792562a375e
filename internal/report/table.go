package report

import "encoding/json"

// table keeps each value once, so that the page can refer to it by its index.
type table[T any] struct {
	values  []T
	indexes map[any]int
}

// index returns that of the value with a key, which must be comparable. It makes the value if the key is new.
func (t *table[T]) index(key any, makeValue func() T) int {
	if index, isKnown := t.indexes[key]; isKnown {
		return index
	}
	if t.indexes == nil {
		t.indexes = map[any]int{}
	}
	t.indexes[key] = len(t.values)
	t.values = append(t.values, makeValue())
	return t.indexes[key]
}

// MarshalJSON gives the list of values.
func (t *table[T]) MarshalJSON() ([]byte, error) { return json.Marshal(append([]T{}, t.values...)) }
