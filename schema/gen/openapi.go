package main

import (
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// document is the part of an OpenAPI v2 file that the generator reads.
type document struct {
	Definitions map[string]*definition `json:"definitions"`
	Paths       map[string]struct {
		Get  operation `json:"get"`
		Post operation `json:"post"`
	} `json:"paths"`
}

type operation struct {
	Action string                  `json:"x-kubernetes-action"`
	Kind   schema.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
}

// definition is a named type, or the type of a property.
type definition struct {
	Description          string                    `json:"description"`
	Type                 string                    `json:"type"`
	Ref                  string                    `json:"$ref"`
	Items                *definition               `json:"items"`
	AdditionalProperties *definition               `json:"additionalProperties"`
	Properties           map[string]*definition    `json:"properties"`
	Required             []string                  `json:"required"`
	Kinds                []schema.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
}

// endpoint is the URL of a kind's collection, and what can be done there.
type endpoint struct {
	plural              string
	namespaced          bool
	creatable, listable bool
}

func (d *document) endpoints() map[schema.GroupVersionKind]endpoint {
	found := map[schema.GroupVersionKind]endpoint{}
	for url, methods := range d.Paths {
		if strings.Contains(url, "{name}") {
			continue // one object, or its subresource
		}
		for _, op := range []operation{methods.Get, methods.Post} {
			if op.Action != "list" && op.Action != "post" {
				continue
			}
			// A namespaced kind has a second URL, which lists across namespaces.
			e := found[op.Kind]
			e.plural = path.Base(url)
			e.namespaced = e.namespaced || strings.Contains(url, "{namespace}")
			e.creatable = e.creatable || op.Action == "post"
			e.listable = e.listable || op.Action == "list"
			found[op.Kind] = e
		}
	}
	return found
}

// splitName splits io.k8s.api.apps.v1.Deployment into its Go package less the
// version (io.k8s.api.apps), its version and its type name.
func splitName(name string) (goPackage, version, typeName string) {
	parts := strings.Split(name, ".")
	n := len(parts)
	return strings.Join(parts[:n-2], "."), parts[n-2], parts[n-1]
}
