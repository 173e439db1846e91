// Package translate turns Kubernetes' OpenAPI definitions into a Pulumi schema.
// The generator uses it for the built-in kinds, and the plugin for users' CRDs.
package translate

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const metaGroup = "meta"

// API is the union of some OpenAPI documents, bound for one Pulumi package.
type API struct {
	// name is the package's, and starts each token.
	name string
	// custom is set when the kinds come from CRDs, which may share a name with a
	// built-in kind or with one another, and have nothing else in common.
	custom      bool
	definitions map[string]*Definition
	endpoints   map[schema.GroupVersionKind]Endpoint
	// groups maps a Go package to its API group, which only its kinds declare.
	groups map[string]string
}

// Builtin merges releases of the Kubernetes API, given oldest first.
func Builtin(name string, releases ...*Document) *API {
	a := &API{
		name:        name,
		definitions: map[string]*Definition{},
		endpoints:   map[schema.GroupVersionKind]Endpoint{},
		groups:      map[string]string{},
	}
	for _, doc := range releases {
		a.add(doc)
	}
	return a
}

// Custom takes the kinds that a document has URLs for, and the types that they need.
func Custom(name string, doc *Document) *API {
	endpoints := doc.endpoints()
	var served []string
	for name, def := range doc.Definitions {
		if def != nil && len(def.Kinds) > 0 && endpoints[schema.GroupVersionKind(def.Kinds[0])].creatable {
			served = append(served, name)
		}
	}
	a := Builtin(name, &Document{Definitions: doc.Reachable(served...), Paths: doc.Paths})
	a.custom = true
	return a
}

func (a *API) add(doc *Document) {
	maps.Copy(a.endpoints, doc.endpoints())
	for name, def := range doc.Definitions {
		if older, ok := a.definitions[name]; ok {
			widen(def, older)
		}
		a.definitions[name] = def
		if len(def.Kinds) > 0 {
			goPackage, _, _ := splitName(name)
			a.groups[goPackage] = def.Kinds[0].Group
		}
	}
	// These types claim to be in every group.
	a.groups[machinery+"apis.meta"] = metaGroup
	a.groups[strings.TrimSuffix(machinery, ".")] = "pkg"
}

// widen makes def accept whatever older does, so that the schema refuses no
// program that a supported cluster would take.
func widen(def, older *Definition) {
	properties := map[string]*Definition{}
	maps.Copy(properties, older.Properties)
	maps.Copy(properties, def.Properties)
	def.Properties = properties
	def.Required = slices.DeleteFunc(def.Required, func(name string) bool {
		return !slices.Contains(older.Required, name)
	})
}

// Metadata returns the definitions that [ObjectMeta] needs.
func (a *API) Metadata() map[string]*Definition {
	return (&Document{Definitions: a.definitions}).Reachable(ObjectMeta)
}

// Served is a kind that has a URL.
type Served struct {
	Endpoint
	// Versions are this API version of the kind, and the retired ones.
	Versions []schema.GroupVersionKind
	// Inputs are the top-level properties that a program may set, sorted.
	Inputs []string
}

// Served yields each API version of each kind.
func (a *API) Served() iter.Seq[Served] {
	return func(yield func(Served) bool) {
		for _, o := range a.objects() {
			e, ok := a.endpoints[o.gvk]
			if ok && !yield(Served{e, append(a.retiredVersions(o.gvk.Kind), o.gvk), o.inputs()}) {
				return
			}
		}
	}
}

// object is a definition under its Kubernetes name. Nested types, such as
// PodSpec, are named like kinds.
type object struct {
	*Definition
	gvk schema.GroupVersionKind
}

// objects lists the definitions that have a type of their own in the schema, by name.
func (a *API) objects() []object {
	var all []object
	for _, name := range slices.Sorted(maps.Keys(a.definitions)) {
		if _, inlined := a.inlineType(name); !inlined {
			all = append(all, object{a.definitions[name], a.gvk(name)})
		}
	}
	return all
}

func (a *API) gvk(name string) schema.GroupVersionKind {
	goPackage, version, typeName := splitName(name)
	return schema.GroupVersionKind{Group: a.groups[goPackage], Version: version, Kind: typeName}
}

func (a *API) token(gvk schema.GroupVersionKind) string {
	return a.name + ":" + cmp.Or(gvk.Group, "core") + "/" + gvk.Version + ":" + gvk.Kind
}

func (a *API) isList(o object) bool {
	return !a.custom && strings.HasSuffix(o.gvk.Kind, "List") && (o.Properties["items"] != nil || o.gvk.Group == metaGroup)
}

// inputs lists the top-level properties that a program may set, sorted.
func (o object) inputs() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o.Properties)), func(name string) bool {
		return name == "status"
	})
}
