package object

import (
	"encoding/json"
	"reflect"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// goType returns the struct that the API server reads a kind into. Of a custom
// kind only the metadata is known.
func goType(gvk schema.GroupVersionKind) reflect.Type {
	switch gvk {
	case apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"):
		return reflect.TypeFor[apiextensionsv1.CustomResourceDefinition]()
	case apiregistrationv1.SchemeGroupVersion.WithKind("APIService"):
		return reflect.TypeFor[apiregistrationv1.APIService]()
	}
	if t, ok := scheme.Scheme.AllKnownTypes()[gvk]; ok {
		return t
	}
	return reflect.TypeFor[metav1.PartialObjectMetadata]()
}

// shape is what the JSON tags of a Go type say.
type shape struct {
	// fields is nil unless the type is a struct that is encoded field by field.
	fields map[string]jsonField
	// opaque is set when the type has an encoding of its own.
	opaque bool
}

type jsonField struct {
	reflect.Type
	// omitEmpty is set when a blank value is left out.
	omitEmpty bool
}

var shapes sync.Map // reflect.Type to shape

func shapeOf(t reflect.Type) shape {
	if known, ok := shapes.Load(t); ok {
		return known.(shape)
	}
	s := shape{opaque: t == reflect.TypeFor[[]byte]() || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]())}
	if t.Kind() == reflect.Struct && !s.opaque {
		s.fields = map[string]jsonField{}
		addFields(s.fields, t)
	}
	shapes.Store(t, s)
	return s
}

func addFields(fields map[string]jsonField, t reflect.Type) {
	for field := range t.Fields() {
		name, flags, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" && field.Anonymous {
			addFields(fields, field.Type)
		} else {
			canBeEmpty := field.Type.Kind() != reflect.Pointer && field.Type.Kind() != reflect.Struct
			fields[name] = jsonField{field.Type, canBeEmpty && strings.Contains(flags, "omitempty")}
		}
	}
}

// concrete looks through pointers, and through the unions that wrap a CRD's nested schemas.
func concrete(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch t {
	case reflect.TypeFor[apiextensionsv1.JSONSchemaPropsOrArray](), reflect.TypeFor[apiextensionsv1.JSONSchemaPropsOrBool]():
		return reflect.TypeFor[apiextensionsv1.JSONSchemaProps]()
	}
	return t
}

// declares reports whether t has a place for what lies at path.
func declares(t reflect.Type, path value.Path) bool {
	for _, step := range path {
		t = concrete(t)
		switch s := shapeOf(t); {
		case s.fields != nil:
			key, _ := step.(string)
			field, ok := s.fields[key]
			if !ok {
				return false
			}
			t = field.Type
		case s.opaque || (t.Kind() != reflect.Map && t.Kind() != reflect.Slice):
			return true
		default:
			t = t.Elem()
		}
	}
	return true
}
