package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const metaGroup = "meta"

// api is the union of several releases of the Kubernetes API.
type api struct {
	definitions map[string]*definition
	endpoints   map[schema.GroupVersionKind]endpoint
	// groups maps a Go package to its API group, which only its kinds declare.
	groups map[string]string
}

func newAPI() *api {
	return &api{
		definitions: map[string]*definition{},
		endpoints:   map[schema.GroupVersionKind]endpoint{},
		groups:      map[string]string{},
	}
}

// add merges in a release that is newer than those added before.
func (a *api) add(doc *document) {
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
	a.groups["io.k8s.apimachinery.pkg.apis.meta"] = metaGroup
	a.groups["io.k8s.apimachinery.pkg"] = "pkg"
}

// widen makes def accept whatever older does, so that the schema refuses no
// program that a supported cluster would take.
func widen(def, older *definition) {
	properties := map[string]*definition{}
	maps.Copy(properties, older.Properties)
	maps.Copy(properties, def.Properties)
	def.Properties = properties
	def.Required = slices.DeleteFunc(def.Required, func(name string) bool {
		return !slices.Contains(older.Required, name)
	})
}

// object is a definition under its Kubernetes name. Nested types, such as
// PodSpec, are named like kinds.
type object struct {
	*definition
	gvk schema.GroupVersionKind
}

// objects lists the definitions that have a type of their own in the schema, by name.
func (a *api) objects() []object {
	var all []object
	for _, name := range slices.Sorted(maps.Keys(a.definitions)) {
		if _, inlined := a.inlineType(name); !inlined {
			all = append(all, object{a.definitions[name], a.gvk(name)})
		}
	}
	return all
}

func (a *api) gvk(name string) schema.GroupVersionKind {
	goPackage, version, typeName := splitName(name)
	return schema.GroupVersionKind{Group: a.groups[goPackage], Version: version, Kind: typeName}
}

func token(gvk schema.GroupVersionKind) string {
	return packageName + ":" + cmp.Or(gvk.Group, "core") + "/" + gvk.Version + ":" + gvk.Kind
}

func (o object) isList() bool {
	return strings.HasSuffix(o.gvk.Kind, "List") && (o.Properties["items"] != nil || o.gvk.Group == metaGroup)
}

// inputs lists the top-level properties that a program may set, sorted.
func (o object) inputs() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o.Properties)), func(name string) bool {
		return name == "status"
	})
}
