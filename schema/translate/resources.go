package translate

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readywatch/pulumi-kubernetes/provider/options"
)

// serverOnlyGroup is the API servers' own bookkeeping. It could not be in a Go
// SDK either, where its package would be named internal.
const serverOnlyGroup = "internal.apiserver.k8s.io"

// Package returns every type and resource of the API, their Patch twins, and a
// provider with the declared options.
func (a *API) Package(declared []options.Declaration) *Package {
	pkg := &Package{Name: a.name, Types: map[string]Object{}, Resources: map[string]Resource{}}
	twins := twins{}
	for _, o := range a.objects() {
		if o.gvk.Group == serverOnlyGroup {
			continue
		}
		name, spec := a.token(o.gvk), a.objectType(o)
		pkg.Types[name] = spec
		twins[name] = !a.isList(o)
		if a.isResource(o) {
			pkg.Resources[name] = a.resource(o, spec)
		}
	}
	twins.addTo(pkg)
	if !a.custom {
		pkg.Types[a.token(serviceTypeName)] = serviceType()
	}
	addProvider(pkg, declared)
	return pkg
}

// isResource is true of the kinds that a cluster stores, and their lists. That
// leaves out one-off requests, such as TokenReview, and read-only views.
func (a *API) isResource(o object) bool {
	switch o.gvk {
	case schema.GroupVersionKind{Version: "v1", Kind: "Binding"}, schema.GroupVersionKind{Group: metaGroup, Version: "v1", Kind: "Status"}:
		return true // not stored, but published SDKs have them
	}
	item := o.gvk
	if a.isList(o) {
		item.Kind = strings.TrimSuffix(item.Kind, "List")
	}
	e := a.endpoints[item]
	return e.creatable && e.listable
}

func (a *API) resource(o object, outputs Object) Resource {
	spec := Resource{
		Object:          outputs,
		InputProperties: map[string]Property{},
		RequiredInputs:  outputs.Required,
		ListInputs:      listInputs(a.endpoints[o.gvk]),
		Aliases:         a.aliases(o.gvk),
	}
	spec.Required = o.inputs() // so that Go and Python programs read metadata and spec without a nil check
	for _, name := range o.inputs() {
		spec.InputProperties[name] = outputs.Properties[name]
	}
	return spec
}

// listInputs describes the query of the List call. The CLI lists no type that lacks one.
func listInputs(e Endpoint) *Object {
	if !e.listable {
		return nil
	}
	query := map[string]Property{
		"name":          {Type: stringType, Description: "Only objects of this name."},
		"labelSelector": {Type: stringType, Description: "Only objects whose labels match, as in `app=web,tier!=cache`."},
		"fieldSelector": {Type: stringType, Description: "Only objects whose fields match, as in `status.phase=Running`."},
	}
	if e.Namespaced {
		query["namespace"] = Property{Type: stringType, Description: "Only objects in this namespace. The default is every namespace."}
	}
	return &Object{Type: "object", Properties: query}
}
