package main

import (
	"strings"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// serverOnlyGroup is the API servers' own bookkeeping. It could not be in a Go
// SDK either, where its package would be named internal.
const serverOnlyGroup = "internal.apiserver.k8s.io"

// addKubernetes adds every type and resource of the API, with their Patch twins.
func addKubernetes(pkg *pschema.PackageSpec, a *api) {
	pkg.Types[serviceTypeToken] = serviceType()
	for _, o := range a.objects() {
		if o.gvk.Group == serverOnlyGroup {
			continue
		}
		name, spec := token(o.gvk), a.objectType(o)
		pkg.Types[name] = pschema.ComplexTypeSpec{ObjectTypeSpec: spec}
		if !o.isList() {
			pkg.Types[name+patchSuffix] = pschema.ComplexTypeSpec{ObjectTypeSpec: patchType(spec)}
		}
		if !a.isResource(o) {
			continue
		}
		pkg.Resources[name] = a.resource(o, spec)
		if !o.isList() {
			pkg.Resources[name+patchSuffix] = patchResource(o.gvk.Kind, pkg.Resources[name])
		}
	}
}

// isResource is true of the kinds that a cluster stores, and their lists. That
// leaves out one-off requests, such as TokenReview, and read-only views.
func (a *api) isResource(o object) bool {
	switch token(o.gvk) {
	case packageName + ":core/v1:Binding", packageName + ":meta/v1:Status":
		return true // not stored, but published SDKs have them
	}
	item := o.gvk
	if o.isList() {
		item.Kind = strings.TrimSuffix(item.Kind, "List")
	}
	e := a.endpoints[item]
	return e.creatable && e.listable
}

func (a *api) resource(o object, outputs pschema.ObjectTypeSpec) pschema.ResourceSpec {
	spec := pschema.ResourceSpec{
		ObjectTypeSpec:  outputs,
		InputProperties: map[string]pschema.PropertySpec{},
		RequiredInputs:  outputs.Required,
		Aliases:         a.aliases(o.gvk),
	}
	spec.Required = o.inputs() // so that Go and Python programs read metadata and spec without a nil check
	for _, name := range o.inputs() {
		spec.InputProperties[name] = outputs.Properties[name]
	}
	return spec
}
