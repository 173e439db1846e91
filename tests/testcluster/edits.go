package testcluster

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

// Edit changes an object. One that does not fit the object panics, as a mistake in the test.
type Edit func(*unstructured.Unstructured)

// Set sets the field at a dotted path to anything that encodes as JSON.
func Set(path string, value any) Edit { return set(value, strings.Split(path, ".")...) }

// Annotate sets an annotation.
func Annotate(key, value string) Edit { return set(value, "metadata", "annotations", key) }

// Label sets a label.
func Label(key, value string) Edit { return set(value, "metadata", "labels", key) }

// InPod is [Set] within the pod spec of a pod or workload.
func InPod(path string, value any) Edit {
	return func(object *unstructured.Unstructured) {
		set(value, podPath(object, strings.Split("spec."+path, ".")...)...)(object)
	}
}

// InContainer is [Set] within the first container of a pod or workload.
func InContainer(path string, value any) Edit {
	return func(object *unstructured.Unstructured) {
		containers, _, err := unstructured.NestedFieldNoCopy(object.Object, podPath(object, "spec", "containers")...)
		must(err)
		Set(path, value)(&unstructured.Unstructured{Object: containers.([]any)[0].(Map)})
	}
}

// Logging sets what the containers of a pod or workload log.
func Logging(text string) Edit {
	return func(object *unstructured.Unstructured) {
		set(text, podPath(object, "metadata", "annotations", LogAnnotation)...)(object)
	}
}

// NeedsSecret keeps the pods of a pod or workload from starting until a Secret exists.
func NeedsSecret(name string) Edit {
	return InContainer("envFrom", []Map{{"secretRef": Map{"name": name}}})
}

func podPath(object *unstructured.Unstructured, path ...string) []string {
	if object.GetKind() == "Pod" {
		return path
	}
	return append([]string{"spec", "template"}, path...)
}

func set(value any, path ...string) Edit {
	return func(object *unstructured.Unstructured) {
		encoded, err := json.Marshal(value)
		must(err)
		var plain any
		must(json.Unmarshal(encoded, &plain))
		must(unstructured.SetNestedField(object.Object, plain, path...))
	}
}

func must(err error) {
	if err != nil {
		panic(fmt.Errorf("building a test object: %w", err))
	}
}
