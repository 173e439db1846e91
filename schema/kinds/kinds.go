// Package kinds knows the plural, scope and inputs of Kubernetes' built-in
// kinds, so that using one needs no discovery request.
package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind describes one API version of a built-in kind.
type Kind struct {
	// Resource is the plural name in the kind's URLs.
	Resource   string
	Namespaced bool
	// Inputs are the top-level properties that a program may set, sorted.
	// The slice is shared: do not change it.
	Inputs []string
}

type entry struct {
	group, version, name string
	kind                 Kind
}

// Lookup finds a built-in kind; the core group is "". Alpha, beta and retired
// versions are found too, so a given cluster need not serve the result. Lists,
// and kinds that exist only as subresources, such as Scale, are not found.
func Lookup(gvk schema.GroupVersionKind) (Kind, bool) {
	for i := range table {
		if e := &table[i]; e.name == gvk.Kind && e.version == gvk.Version && e.group == gvk.Group {
			return e.kind, true
		}
	}
	return Kind{}, false
}

// IsBuiltinGroup reports whether Kubernetes itself defines the API group. A
// name does not tell: gateway.networking.k8s.io is made of custom resources.
func IsBuiltinGroup(group string) bool {
	return slices.ContainsFunc(table, func(e entry) bool { return e.group == group })
}
