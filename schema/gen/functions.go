package main

import pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

func init() { extras = append(extras, addFunctions) }

func addFunctions(pkg *pschema.PackageSpec) {
	pkg.Functions["kubernetes:yaml:decode"] = functionSpec("Reads YAML or JSON text into objects.", "text", properties{
		"text":             described(stringType, "The text."),
		"defaultNamespace": described(stringType, "The namespace to give to objects that need one and name none."),
	})
	pkg.Functions["kubernetes:kustomize:directory"] = functionSpec("Builds a kustomization into objects.", "directory", properties{
		"directory": described(stringType, "The kustomization's directory, or its URL in a git repository."),
	})
	pkg.Functions["kubernetes:helm:template"] = functionSpec("Renders a Helm chart into objects.", "jsonOpts", properties{
		"jsonOpts": described(stringType, "The options of an SDK's helm.v3.Chart, as JSON."),
	})
}

func functionSpec(description, required string, inputs properties) pschema.FunctionSpec {
	return pschema.FunctionSpec{
		Description: description,
		Inputs:      &pschema.ObjectTypeSpec{Type: "object", Properties: inputs, Required: []string{required}},
		Outputs: &pschema.ObjectTypeSpec{Type: "object", Required: []string{"result"}, Properties: properties{
			"result": described(arrayOf(jsonType), "The objects. They are secret if an input is."),
		}},
	}
}
