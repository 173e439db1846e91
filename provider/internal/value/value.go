// Package value works on the JSON trees that hold a resource's properties:
// maps, slices, strings, booleans, int64, float64 and nil.
package value

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
)

// Unknown stands for a value that a preview has yet to learn. It is a string,
// so that a tree that holds it is still JSON.
const Unknown = sig.UnknownStringValue

// HasUnknown reports whether v is, or contains, [Unknown].
func HasUnknown(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		for _, field := range v {
			if HasUnknown(field) {
				return true
			}
		}
		return false
	case []any:
		return slices.ContainsFunc(v, HasUnknown)
	default:
		return v == Unknown
	}
}

// Prune returns the part of v that shape has a place for: maps by key, slices
// by index. The result shares with v whatever it keeps whole.
func Prune(v, shape any) any {
	switch v := v.(type) {
	case map[string]any:
		if shape, ok := shape.(map[string]any); ok {
			return PruneMap(v, shape)
		}
	case []any:
		if shape, ok := shape.([]any); ok {
			pruned := make([]any, min(len(v), len(shape)))
			for i := range pruned {
				pruned[i] = Prune(v[i], shape[i])
			}
			return pruned
		}
	}
	return v
}

// PruneMap is [Prune] for maps.
func PruneMap(v, shape map[string]any) map[string]any {
	pruned := make(map[string]any, len(shape))
	for key, wanted := range shape {
		if field, ok := v[key]; ok {
			pruned[key] = Prune(field, wanted)
		}
	}
	return pruned
}

// At returns what lies at a path of keys and indexes, or nil.
func At(v any, path ...any) any {
	for _, step := range path {
		switch step := step.(type) {
		case string:
			fields, _ := v.(map[string]any)
			v = fields[step]
		case int:
			items, _ := v.([]any)
			if step >= len(items) {
				return nil
			}
			v = items[step]
		}
	}
	return v
}

// DropUnknown turns each [Unknown] within v into null.
func DropUnknown(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for key, field := range v {
			v[key] = DropUnknown(field)
		}
	case []any:
		for i, item := range v {
			v[i] = DropUnknown(item)
		}
	case string:
		if v == Unknown {
			return nil
		}
	}
	return v
}
