package object

import (
	"encoding/base64"
	"encoding/json"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

var serverMetadata = []string{
	"creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid",
}

// normalize rewrites inputs as the server will spell them, so that the stored
// object shows no difference from them. Unlike a round trip through the Go
// type, it keeps the fields that the type lacks, for the server to judge.
func normalize(obj *unstructured.Unstructured) {
	dropServerMetadata(obj)
	if IsSecret(obj) {
		foldStringData(obj.Object)
	}
	if isCRD(obj) {
		delete(obj.Object, "status")
	}
	respell(obj.Object, goType(obj.GroupVersionKind()))
}

func dropServerMetadata(obj *unstructured.Unstructured) {
	for _, key := range serverMetadata {
		unstructured.RemoveNestedField(obj.Object, "metadata", key)
	}
}

func foldStringData(secret map[string]any) {
	if secret["stringData"] == value.Unknown {
		delete(secret, "stringData")
		secret["data"] = value.Unknown
	}
	plain, _ := secret["stringData"].(map[string]any)
	for key, entry := range plain {
		text, ok := entry.(string)
		if !ok && entry != nil {
			continue // for the server to refuse
		}
		if text != value.Unknown {
			text = base64.StdEncoding.EncodeToString([]byte(text))
		}
		if secret["data"] == nil {
			delete(secret, "data")
		}
		if unstructured.SetNestedField(secret, text, "data", key) == nil || secret["data"] == value.Unknown {
			delete(plain, key)
		}
	}
}

// respell returns v as t would encode it, changing maps and slices in place.
// What does not fit t stays as it is.
func respell(v any, t reflect.Type) any {
	if v == value.Unknown || (v == nil && t.Kind() == reflect.Pointer) {
		return v
	}
	t = concrete(t)
	s := shapeOf(t)
	if s.opaque || v == nil {
		return roundTrip(v, t)
	}
	switch v := v.(type) {
	case map[string]any:
		if t.Kind() != reflect.Map {
			respellFields(v, s.fields)
			break
		}
		for key, entry := range v {
			v[key] = respell(entry, t.Elem())
		}
	case []any:
		if t.Kind() == reflect.Slice {
			for i, item := range v {
				v[i] = respell(item, t.Elem())
			}
		}
	}
	return v
}

func respellFields(v map[string]any, fields map[string]jsonField) {
	for key, given := range v {
		field, ok := fields[key]
		if !ok {
			continue
		}
		if v[key] = respell(given, field.Type); v[key] == nil || (field.omitEmpty && isBlank(v[key])) {
			delete(v, key)
		}
	}
}

func roundTrip(v any, t reflect.Type) any {
	typed := reflect.New(t).Interface()
	var result any
	if value.HasUnknown(v) || recode(v, typed) != nil || recode(typed, &result) != nil {
		return v
	}
	return result
}

func recode(from, to any) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return utiljson.Unmarshal(encoded, to)
}
