package main

import (
	"maps"
	"slices"
	"strings"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

const (
	typeRefPrefix    = "#/types/"
	serviceTypeToken = packageName + ":core/v1:ServiceSpecType"
)

var (
	stringType = pschema.TypeSpec{Type: "string"}
	// Not Json, to which Pulumi YAML can assign nothing.
	jsonType = pschema.TypeSpec{Ref: "pulumi.json#/Any"}
)

func refTo(token string) pschema.TypeSpec { return pschema.TypeSpec{Ref: typeRefPrefix + token} }

func arrayOf(item pschema.TypeSpec) pschema.TypeSpec {
	return pschema.TypeSpec{Type: "array", Items: &item}
}

func oneOf(choices ...pschema.TypeSpec) pschema.TypeSpec { return pschema.TypeSpec{OneOf: choices} }

// typeOf maps the type of an OpenAPI property to Pulumi's.
func (a *api) typeOf(def *definition) pschema.TypeSpec {
	switch {
	case def.Ref != "":
		name := strings.TrimPrefix(def.Ref, "#/definitions/")
		if inline, ok := a.inlineType(name); ok {
			return inline
		}
		return refTo(token(a.gvk(name)))
	case def.Items != nil:
		return arrayOf(a.typeOf(def.Items))
	case def.AdditionalProperties != nil:
		value := a.typeOf(def.AdditionalProperties)
		return pschema.TypeSpec{Type: "object", AdditionalProperties: &value}
	default:
		return pschema.TypeSpec{Type: def.Type}
	}
}

// inlineType gives the type of a definition whose JSON form is not a struct.
// OpenAPI v2 has no unions, so most of these cannot be read from the file.
func (a *api) inlineType(name string) (pschema.TypeSpec, bool) {
	gvk := a.gvk(name)
	schemaProps := refTo(token(gvk.GroupVersion().WithKind("JSONSchemaProps")))
	switch gvk.Kind {
	case "Quantity", "Time", "MicroTime":
		return stringType, true
	case "IntOrString":
		return oneOf(pschema.TypeSpec{Type: "integer"}, stringType), true
	case "RawExtension", "FieldsV1", "JSON", "CustomResourceSubresourceStatus":
		return jsonType, true
	case "JSONSchemaPropsOrBool":
		return oneOf(schemaProps, pschema.TypeSpec{Type: "boolean"}), true
	case "JSONSchemaPropsOrArray":
		return oneOf(schemaProps, arrayOf(jsonType)), true
	case "JSONSchemaPropsOrStringArray":
		return oneOf(schemaProps, arrayOf(stringType)), true
	}
	return pschema.TypeSpec{}, false
}

func (a *api) objectType(o object) pschema.ObjectTypeSpec {
	properties := map[string]pschema.PropertySpec{}
	for name := range o.Properties {
		properties[propertyName(name)] = a.property(o, name)
	}
	return pschema.ObjectTypeSpec{
		Type:        "object",
		Description: o.Description,
		Properties:  properties,
		Required:    slices.Sorted(slices.Values(o.Required)),
		// Node programs read outputs such as status.loadBalancer without a check at each step.
		Language: map[string]pschema.RawMessage{
			"nodejs": rawJSON(map[string][]string{"requiredOutputs": slices.Sorted(maps.Keys(properties))}),
		},
	}
}

// propertyName turns x-kubernetes-list-type and its like into identifiers.
func propertyName(name string) string { return strings.ReplaceAll(name, "-", "_") }

func (a *api) property(o object, name string) pschema.PropertySpec {
	def := o.Properties[name]
	spec := pschema.PropertySpec{TypeSpec: a.typeOf(def), Description: def.Description}
	core := o.gvk.Group == ""
	switch {
	case name == "apiVersion" && a.isResource(o):
		spec.Const = o.Kinds[0].GroupVersion().String()
	case name == "kind" && a.isResource(o):
		spec.Const = o.gvk.Kind
	case core && o.gvk.Kind == "Secret":
		spec.Secret = name == "data" || name == "stringData"
	case core && o.gvk.Kind == "ServiceSpec" && name == "type":
		spec.TypeSpec = oneOf(stringType, refTo(serviceTypeToken))
	}
	return spec
}

// serviceType is the one enumeration that programs know by name.
func serviceType() pschema.ComplexTypeSpec {
	return pschema.ComplexTypeSpec{
		ObjectTypeSpec: pschema.ObjectTypeSpec{Type: "string", Description: "How a Service is exposed."},
		Enum: []pschema.EnumValueSpec{
			{Value: "ClusterIP"}, {Value: "ExternalName"}, {Value: "LoadBalancer"}, {Value: "NodePort"},
		},
	}
}
