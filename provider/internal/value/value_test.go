package value

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

type (
	m = map[string]any
	l = []any
)

func TestPrune(t *testing.T) {
	live := m{"kept": m{"a": "1", "b": "2"}, "items": l{m{"a": "1", "b": "2"}, "extra"}, "retyped": m{"a": "1"}, "other": true}
	shape := m{"kept": m{"a": ""}, "items": l{m{"b": ""}}, "retyped": "", "missing": ""}
	assert.Equal(t, m{"kept": m{"a": "1"}, "items": l{m{"b": "2"}}, "retyped": m{"a": "1"}}, PruneMap(live, shape))
}

func TestChanges(t *testing.T) {
	for name, test := range map[string]struct {
		before, after any
		want          []Change
	}{
		"equal":           {m{"a": l{int64(1)}}, m{"a": l{int64(1)}}, nil},
		"null is absent":  {m{"a": nil}, m{"b": nil}, nil},
		"empty is not":    {m{}, m{"a": m{}}, []Change{{Path{"a"}, nil, m{}}}},
		"a leaf":          {m{"a": l{m{"b": "1"}}}, m{"a": l{m{"b": "2"}}}, []Change{{Path{"a", 0, "b"}, "1", "2"}}},
		"a shorter list":  {m{"a": l{"1", "2"}}, m{"a": l{"1"}}, []Change{{Path{"a", 1}, "2", nil}}},
		"another type":    {m{"a": "1"}, m{"a": l{"1"}}, []Change{{Path{"a"}, "1", l{"1"}}}},
		"unknown, always": {m{"a": Unknown}, m{"a": Unknown}, []Change{{Path{"a"}, Unknown, Unknown}}},
	} {
		assert.Equal(t, test.want, Changes(test.before, test.after), name)
	}
}

func TestUnknown(t *testing.T) {
	tree := m{"a": l{m{"b": Unknown}}, "c": "1"}
	assert.True(t, HasUnknown(tree))
	assert.Equal(t, m{"a": l{m{"b": nil}}, "c": "1"}, DropUnknown(tree))
	assert.False(t, HasUnknown(tree))
}
