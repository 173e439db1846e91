package main

import pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

// Shorthands for the extras.
var (
	stringType = pschema.TypeSpec{Type: "string"}
	// Not Json, to which Pulumi YAML can assign nothing.
	jsonType = pschema.TypeSpec{Ref: "pulumi.json#/Any"}
)

func refTo(token string) pschema.TypeSpec { return pschema.TypeSpec{Ref: "#/types/" + token} }

func arrayOf(item pschema.TypeSpec) pschema.TypeSpec {
	return pschema.TypeSpec{Type: "array", Items: &item}
}
