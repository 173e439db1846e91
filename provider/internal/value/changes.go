package value

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// Path locates a value by keys (strings) and indexes (ints). The key "*" is a wildcard.
type Path = resource.PropertyPath

// Change is one difference between two trees. Old is nil for an addition and New for a removal.
type Change struct {
	Path     Path
	Old, New any
}

// Changes lists the innermost places where two trees differ, in no order. As in
// Kubernetes, a null field is an absent one. [Unknown] differs from everything.
func Changes(before, after any) []Change {
	var found changes
	found.compare(make(Path, 0, 16), before, after)
	return found
}

type changes []Change

func (c *changes) compare(path Path, before, after any) {
	switch before := before.(type) {
	case map[string]any:
		if after, ok := after.(map[string]any); ok {
			c.compareMaps(path, before, after)
			return
		}
	case []any:
		if after, ok := after.([]any); ok {
			for i := range max(len(before), len(after)) {
				c.compare(append(path, i), At(before, i), At(after, i))
			}
			return
		}
	default:
		if before == after && after != Unknown {
			return
		}
	}
	*c = append(*c, Change{slices.Clone(path), before, after})
}

func (c *changes) compareMaps(path Path, before, after map[string]any) {
	for key, field := range before {
		c.compare(append(path, key), field, after[key])
	}
	for key, field := range after {
		if _, seen := before[key]; !seen {
			c.compare(append(path, key), nil, field)
		}
	}
}
