package translate

import (
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// DefinitionPrefix starts a reference to a definition.
const DefinitionPrefix = "#/definitions/"

// ObjectMeta is the name of the definition of every kind's metadata.
const ObjectMeta = machinery + "apis.meta.v1.ObjectMeta"

const machinery = "io.k8s.apimachinery.pkg."

// Document is the part of an OpenAPI v2 file that describes kinds.
type Document struct {
	Swagger     string                 `json:"swagger"`
	Definitions map[string]*Definition `json:"definitions"`
	Paths       map[string]Path        `json:"paths"`
}

// Path holds what can be done at a URL.
type Path struct {
	Get  Operation `json:"get,omitzero"`
	Post Operation `json:"post,omitzero"`
}

// Operation is one method of a URL.
type Operation struct {
	Action string `json:"x-kubernetes-action"`
	Kind   Kind   `json:"x-kubernetes-group-version-kind"`
}

// Kind is a [schema.GroupVersionKind] as OpenAPI spells it.
type Kind struct {
	Group   string `json:"group"`
	Version string `json:"version"`
	Kind    string `json:"kind"`
}

// Definition is a named type, or the type of a property.
type Definition struct {
	Description          string                 `json:"description,omitempty"`
	Type                 string                 `json:"type,omitempty"`
	Ref                  string                 `json:"$ref,omitempty"`
	Items                *Definition            `json:"items,omitempty"`
	AdditionalProperties *Definition            `json:"additionalProperties,omitempty"`
	Properties           map[string]*Definition `json:"properties,omitempty"`
	Required             []string               `json:"required,omitempty"`
	Kinds                []Kind                 `json:"x-kubernetes-group-version-kind,omitempty"`
	IntOrString          bool                   `json:"x-kubernetes-int-or-string,omitempty"`
	FreeForm             bool                   `json:"x-kubernetes-preserve-unknown-fields,omitempty"`
}

// Endpoint is the URL of a kind's collection, and what can be done there.
type Endpoint struct {
	Plural              string
	Namespaced          bool
	creatable, listable bool
}

func (d *Document) endpoints() map[schema.GroupVersionKind]Endpoint {
	found := map[schema.GroupVersionKind]Endpoint{}
	for url, methods := range d.Paths {
		if strings.Contains(url, "{name}") {
			continue // one object, or its subresource
		}
		for _, op := range []Operation{methods.Get, methods.Post} {
			if op.Action != "list" && op.Action != "post" {
				continue
			}
			// A namespaced kind has a second URL, which lists across namespaces.
			gvk := schema.GroupVersionKind(op.Kind)
			e := found[gvk]
			e.Plural = path.Base(url)
			e.Namespaced = e.Namespaced || strings.Contains(url, "{namespace}")
			e.creatable = e.creatable || op.Action == "post"
			e.listable = e.listable || op.Action == "list"
			found[gvk] = e
		}
	}
	return found
}

// Reachable returns the named definitions, and all that they refer to.
func (d *Document) Reachable(names ...string) map[string]*Definition {
	found := map[string]*Definition{}
	var visit func(*Definition)
	visit = func(def *Definition) {
		if def == nil {
			return
		}
		if name, ok := strings.CutPrefix(def.Ref, DefinitionPrefix); ok && found[name] == nil && d.Definitions[name] != nil {
			found[name] = d.Definitions[name]
			visit(found[name])
		}
		visit(def.Items)
		visit(def.AdditionalProperties)
		for _, property := range def.Properties {
			visit(property)
		}
	}
	for _, name := range names {
		visit(&Definition{Ref: DefinitionPrefix + name})
	}
	return found
}

// splitName splits io.k8s.api.apps.v1.Deployment into its Go package less the
// version (io.k8s.api.apps), its version and its type name.
func splitName(name string) (goPackage, version, typeName string) {
	rest, typeName := cutLast(name)
	goPackage, version = cutLast(rest)
	return goPackage, version, typeName
}

func cutLast(name string) (before, last string) {
	i := strings.LastIndex(name, ".")
	return name[:max(i, 0)], name[i+1:]
}
