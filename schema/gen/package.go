package main

import (
	"bytes"
	"encoding/json"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/readywatch/pulumi-kubernetes/provider/options"
	"github.com/readywatch/pulumi-kubernetes/schema/translate"
)

const packageName = "kubernetes"

// extras add what Kubernetes does not define. Each is a file that appends to
// this list in its init function; SDK package names follow from its tokens.
var extras []func(*pschema.PackageSpec)

func schemaJSON(a *translate.API) ([]byte, error) {
	pkg := pschema.PackageSpec{
		DisplayName: "Kubernetes (Readywatch)",
		Description: "Manages Kubernetes objects, and waits until they are ready.",
		Keywords:    []string{"pulumi", "kubernetes", "category/cloud", "kind/native"},
		License:     "Apache-2.0",
		Attribution: "Descriptions of Kubernetes kinds and fields are copyright The Kubernetes Authors, under the Apache License 2.0.",
		Functions:   map[string]pschema.FunctionSpec{},
	}
	if err := recode(a.Package(options.Declarations()), &pkg); err != nil {
		return nil, err
	}
	for _, add := range extras {
		add(&pkg)
	}
	if err := recode(languages(&pkg), &pkg.Language); err != nil {
		return nil, err
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(pkg)
	return text.Bytes(), err
}

// recode lays one of package translate's values over its counterpart in Pulumi's types.
func recode(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}
