package translate

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	typeRefPrefix = "#/types/"
	extensions    = "io.k8s.apiextensions-apiserver."
)

var (
	stringType      = Type{Type: "string"}
	intOrStringType = oneOf(Type{Type: "integer"}, stringType)
	// Not Json, to which Pulumi YAML can assign nothing.
	anyType = Type{Ref: "pulumi.json#/Any"}

	serviceTypeName = schema.GroupVersionKind{Version: "v1", Kind: "ServiceSpecType"}
)

func refTo(token string) Type { return Type{Ref: typeRefPrefix + token} }

func arrayOf(item Type) Type { return Type{Type: "array", Items: &item} }

func mapOf(value Type) Type { return Type{Type: "object", AdditionalProperties: &value} }

func oneOf(choices ...Type) Type { return Type{OneOf: choices} }

// typeOf maps the type of an OpenAPI property to Pulumi's.
func (a *API) typeOf(def *Definition) Type {
	switch {
	case def.Ref != "":
		name := strings.TrimPrefix(def.Ref, DefinitionPrefix)
		if inline, ok := a.inlineType(name); ok {
			return inline
		}
		return refTo(a.token(a.gvk(name)))
	case def.IntOrString:
		return intOrStringType
	case def.Items != nil:
		return arrayOf(a.typeOf(def.Items))
	case def.AdditionalProperties != nil:
		return mapOf(a.typeOf(def.AdditionalProperties))
	case def.Type == "array":
		return arrayOf(anyType)
	case def.Type == "object":
		return mapOf(anyType) // to Pulumi, a bare object holds strings
	case def.Type == "":
		return anyType
	default:
		return Type{Type: def.Type}
	}
}

// inlineType gives the type of a definition whose JSON form is not a struct.
// OpenAPI v2 has no unions, so most of these cannot be read from the file.
func (a *API) inlineType(name string) (Type, bool) {
	if !strings.HasPrefix(name, machinery) && !strings.HasPrefix(name, extensions) {
		return Type{}, false
	}
	gvk := a.gvk(name)
	schemaProps := refTo(a.token(gvk.GroupVersion().WithKind("JSONSchemaProps")))
	switch gvk.Kind {
	case "Quantity", "Time", "MicroTime":
		return stringType, true
	case "IntOrString":
		return intOrStringType, true
	case "RawExtension", "FieldsV1", "JSON", "CustomResourceSubresourceStatus":
		return anyType, true
	case "JSONSchemaPropsOrBool":
		return oneOf(schemaProps, Type{Type: "boolean"}), true
	case "JSONSchemaPropsOrArray":
		return oneOf(schemaProps, arrayOf(anyType)), true
	case "JSONSchemaPropsOrStringArray":
		return oneOf(schemaProps, arrayOf(stringType)), true
	}
	return Type{}, false
}

func (a *API) objectType(o object) Object {
	spec := Object{
		Type:        "object",
		Description: o.Description,
		Properties:  map[string]Property{},
		Required:    slices.Sorted(slices.Values(o.Required)),
	}
	for name := range o.Properties {
		spec.Properties[a.propertyName(name)] = a.property(o, name)
	}
	// Node programs read outputs such as status.loadBalancer without a check at each step.
	spec.Language.Node.RequiredOutputs = slices.Sorted(maps.Keys(spec.Properties))
	return spec
}

// propertyName turns x-kubernetes-list-type and its like into identifiers. The
// provider turns those back, and no others.
func (a *API) propertyName(name string) string {
	if a.custom {
		return name
	}
	return strings.ReplaceAll(name, "-", "_")
}

func (a *API) property(o object, name string) Property {
	def := o.Properties[name]
	spec := Property{Type: a.typeOf(def), Description: def.Description}
	core := o.gvk.Group == ""
	switch {
	case name == "apiVersion" && a.isResource(o):
		spec.Const = schema.GroupVersionKind(o.Kinds[0]).GroupVersion().String()
	case name == "kind" && a.isResource(o):
		spec.Const = o.gvk.Kind
	case core && o.gvk.Kind == "Secret":
		spec.Secret = name == "data" || name == "stringData"
	case core && o.gvk.Kind == "ServiceSpec" && name == "type":
		spec.Type = oneOf(stringType, refTo(a.token(serviceTypeName)))
	}
	return spec
}

// serviceType is the one enumeration that programs know by name.
func serviceType() Object {
	return Object{
		Type: "string", Description: "How a Service is exposed.",
		Enum: []EnumValue{{"ClusterIP"}, {"ExternalName"}, {"LoadBalancer"}, {"NodePort"}},
	}
}
