package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Scope tells whether objects of a kind live in a namespace.
type Scope func(gvk schema.GroupVersionKind) (namespaced, known bool)

// PlanOptions are a component's settings for its children.
type PlanOptions struct {
	// Prefix starts each child's name, with a colon; an empty one has no colon.
	Prefix string
	// Namespace is given to namespaced objects that have none.
	Namespace string
	// Scope is asked once about each kind that has an object without a namespace,
	// unless a CRD among the objects defines the kind. It is required.
	Scope Scope
	// SkipAwait puts the annotation pulumi.com/skipAwait on every child.
	SkipAwait bool
}

// Plan is a component's children, in two orders. Neither depends on the order of
// the objects, except that the last of two with one identity wins.
type Plan struct {
	// Children are in the order in which to register them. Each comes after its
	// DependsOn and After, and after whatever else its wait seems to need.
	Children []*Child
	// Resources are the same children, in the order of the component's output.
	Resources []*Child
	// UnknownScope lists the kinds whose objects were left without a namespace
	// because nobody knew whether they need one. They deserve a warning.
	UnknownScope []schema.GroupVersionKind
}

// Child is one object of a component.
type Child struct {
	// Name is the resource's name: <prefix>:<namespace>/<name>.
	Name string
	// Object has its own top level and metadata, and shares the rest with the input.
	Object *unstructured.Unstructured
	// DependsOn are the child's Namespace, its CRD, and those that its annotations name.
	DependsOn []*Child
	// After are further children that it refers to, such as the ConfigMaps that its
	// pods mount. They give order only: replacing one must not replace this child.
	After []*Child
	// Backend is the object of a child that this one, a Service, selects; or nil.
	Backend *unstructured.Unstructured
}

// NewPlan turns objects, which may be Lists, into a component's children. It does
// not change them. Time is O(n log n), and the number of edges O(n), in the size
// of the objects.
func NewPlan(objs []*unstructured.Unstructured, options PlanOptions) (*Plan, error) {
	objs, err := flattenAll(objs, checkIdentity)
	if err != nil {
		return nil, err
	}
	for i, obj := range objs {
		if objs[i], err = editableCopy(obj, options.SkipAwait); err != nil {
			return nil, err
		}
	}
	plan := &Plan{UnknownScope: fillNamespaces(objs, options)}
	set := newSiblings(objs)
	explicit, err := set.explicitEdges()
	if err != nil {
		return nil, err
	}
	after, order := set.infer(explicit)

	children := make([]*Child, len(set.all))
	for i, member := range set.all {
		children[i] = &Child{Name: childName(options.Prefix, member.identity), Object: member.object}
		if len(member.backends) > 0 {
			children[i].Backend = member.backends[0].object
		}
	}
	for i, child := range children {
		child.DependsOn, child.After = pick(children, explicit[i]), pick(children, after[i])
	}
	plan.Children, plan.Resources = pick(children, order), pick(children, explicit.inLayers())
	return plan, nil
}

// FillNamespace gives a namespace to the objects that have none, unless their kind
// is known to be cluster-scoped. This is the rule of the invokes; it changes objs.
func FillNamespace(objs []*unstructured.Unstructured, namespace string, scope Scope) {
	if namespace == "" {
		return
	}
	scopeOf := remember(scope, map[schema.GroupVersionKind]scopeAnswer{})
	for _, obj := range objs {
		if obj.GetNamespace() != "" {
			continue
		}
		if answer := scopeOf(canonical(obj.GroupVersionKind())); answer.namespaced || !answer.known {
			obj.SetNamespace(namespace)
		}
	}
}

func pick(children []*Child, indexes []int) []*Child {
	var picked []*Child
	for _, i := range indexes {
		picked = append(picked, children[i])
	}
	return picked
}

func childName(prefix string, id identity) string {
	if prefix == "" {
		return id.path()
	}
	return prefix + ":" + id.path()
}

func editableCopy(original *unstructured.Unstructured, skipAwait bool) (*unstructured.Unstructured, error) {
	obj := &unstructured.Unstructured{Object: maps.Clone(original.Object)}
	metadata, _ := obj.Object["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	obj.Object["metadata"] = metadata
	obj.SetGroupVersionKind(canonical(obj.GroupVersionKind()))
	if !skipAwait {
		return obj, nil
	}
	given, ok := metadata["annotations"].(map[string]any)
	if !ok && metadata["annotations"] != nil {
		return nil, fmt.Errorf("%s: metadata.annotations is %s, not a mapping", identify(obj), shape(metadata["annotations"]))
	}
	annotations := map[string]any{}
	maps.Copy(annotations, given)
	annotations["pulumi.com/skipAwait"] = "true"
	metadata["annotations"] = annotations
	return obj, nil
}

func canonical(gvk schema.GroupVersionKind) schema.GroupVersionKind {
	if gvk.Group == "core" {
		gvk.Group = ""
	}
	return gvk
}

type scopeAnswer struct{ namespaced, known bool }

// remember spares scope, which may ask a cluster, repeated questions.
func remember(scope Scope, answers map[schema.GroupVersionKind]scopeAnswer) func(schema.GroupVersionKind) scopeAnswer {
	return func(gvk schema.GroupVersionKind) scopeAnswer {
		answer, ok := answers[gvk]
		if !ok {
			answer.namespaced, answer.known = scope(gvk)
			answers[gvk] = answer
		}
		return answer
	}
}

// fillNamespaces returns the kinds of unknown scope, sorted.
func fillNamespaces(objs []*unstructured.Unstructured, options PlanOptions) (unknown []schema.GroupVersionKind) {
	defined := map[schema.GroupKind]bool{}
	for _, obj := range objs {
		if kind, ok := definedKind(obj); ok {
			defined[kind] = text(obj.Object, "spec", "scope") == "Namespaced"
		}
	}
	answers := map[schema.GroupVersionKind]scopeAnswer{}
	scopeOf := remember(func(gvk schema.GroupVersionKind) (bool, bool) {
		if namespaced, ok := defined[gvk.GroupKind()]; ok {
			return namespaced, true
		}
		return options.Scope(gvk)
	}, answers)
	for _, obj := range objs {
		if obj.GetNamespace() != "" {
			continue
		}
		if answer := scopeOf(obj.GroupVersionKind()); answer.namespaced && answer.known {
			obj.SetNamespace(options.Namespace)
		}
	}
	for gvk, answer := range answers {
		if !answer.known {
			unknown = append(unknown, gvk)
		}
	}
	slices.SortFunc(unknown, func(a, b schema.GroupVersionKind) int { return cmp.Compare(a.String(), b.String()) })
	return unknown
}
