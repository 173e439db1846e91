package main

import (
	"bytes"
	"encoding/json"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

const packageName = "kubernetes"

// extras add what Kubernetes does not define. Each is a file that appends to
// this list in its init function; SDK package names follow from its tokens.
var extras []func(*pschema.PackageSpec)

func packageSpec(a *api) pschema.PackageSpec {
	pkg := pschema.PackageSpec{
		Name:        packageName,
		DisplayName: "Kubernetes (Readywatch)",
		Description: "Manages Kubernetes objects, and waits until they are ready.",
		Keywords:    []string{"pulumi", "kubernetes", "category/cloud", "kind/native"},
		License:     "Apache-2.0",
		Attribution: "Descriptions of Kubernetes kinds and fields are copyright The Kubernetes Authors, under the Apache License 2.0.",
		Types:       map[string]pschema.ComplexTypeSpec{},
		Resources:   map[string]pschema.ResourceSpec{},
		Functions:   map[string]pschema.FunctionSpec{},
	}
	addKubernetes(&pkg, a)
	for _, add := range extras {
		add(&pkg)
	}
	pkg.Language = languages(&pkg)
	return pkg
}

func schemaJSON(a *api) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(packageSpec(a))
	return text.Bytes(), err
}
