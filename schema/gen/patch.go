package main

import (
	"strings"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

const patchSuffix = "Patch"

// patchType is a type's twin in which every property is optional.
func patchType(spec pschema.ObjectTypeSpec) pschema.ObjectTypeSpec {
	spec.Properties, spec.Required = patchProperties(spec.Properties), nil
	return spec
}

func patchResource(kind string, spec pschema.ResourceSpec) pschema.ResourceSpec {
	patch := pschema.ResourceSpec{
		ObjectTypeSpec:  patchType(spec.ObjectTypeSpec),
		InputProperties: patchProperties(spec.InputProperties),
	}
	patch.Description = "Manages some fields of an existing " + kind + ", which metadata.name identifies. " +
		"Deleting the patch gives up those fields and leaves the object.\n\n" + spec.Description
	for _, alias := range spec.Aliases {
		patch.Aliases = append(patch.Aliases, pschema.AliasSpec{Type: alias.Type + patchSuffix})
	}
	return patch
}

func patchProperties(properties map[string]pschema.PropertySpec) map[string]pschema.PropertySpec {
	patched := map[string]pschema.PropertySpec{}
	for name, property := range properties {
		property.TypeSpec = patchRef(property.TypeSpec)
		patched[name] = property
	}
	return patched
}

// patchRef points a reference at the Patch twin. Maps and unions keep the
// ordinary type, as in the SDKs that existing programs are compiled against.
func patchRef(spec pschema.TypeSpec) pschema.TypeSpec {
	if spec.Items != nil {
		return arrayOf(patchRef(*spec.Items))
	}
	if strings.HasPrefix(spec.Ref, typeRefPrefix) {
		spec.Ref += patchSuffix
	}
	return spec
}
