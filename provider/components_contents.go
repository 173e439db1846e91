package provider

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/wire"
	"github.com/readywatch/pulumi-kubernetes/schema/kinds"
)

// contents is a component's objects, and where they hold secrets.
type contents struct {
	objects []*unstructured.Unstructured
	secrets map[kindAndName][]value.Path
}

// kindAndName is the part of an object's identity that planning leaves alone.
// Namesakes in other namespaces share their secret marks, which is safe.
type kindAndName struct{ kind, name string }

func kindAndNameOf(obj *unstructured.Unstructured) kindAndName {
	return kindAndName{obj.GetKind(), obj.GetName()}
}

// add takes an object that is not a List. The empty path marks all but its identity.
func (c *contents) add(obj *unstructured.Unstructured, secrets []value.Path) {
	c.objects = append(c.objects, obj)
	if slices.ContainsFunc(secrets, func(path value.Path) bool { return len(path) == 0 }) {
		secrets = allButIdentity(obj)
	}
	if c.secrets == nil {
		c.secrets = map[kindAndName][]value.Path{}
	}
	key := kindAndNameOf(obj)
	c.secrets[key] = append(c.secrets[key], secrets...)
}

// addGiven also takes a List, whose items are all secret if any part of it is.
func (c *contents) addGiven(given *unstructured.Unstructured, secrets []value.Path) error {
	objs, err := manifest.Flatten([]*unstructured.Unstructured{given})
	for _, obj := range objs {
		if obj != given && len(secrets) > 0 {
			secrets = []value.Path{{}}
		}
		c.add(obj, secrets)
	}
	return err
}

func allButIdentity(obj *unstructured.Unstructured) []value.Path {
	var paths []value.Path
	for key := range obj.Object {
		if key != "apiVersion" && key != "kind" && key != "metadata" {
			paths = append(paths, value.Path{key})
		}
	}
	metadata, _ := obj.Object["metadata"].(map[string]any)
	for key := range metadata {
		if key != "name" && key != "namespace" {
			paths = append(paths, value.Path{"metadata", key})
		}
	}
	return paths
}

// encode gives a child's inputs.
func (c *contents) encode(obj *unstructured.Unstructured, note string) *structpb.Struct {
	inputs := encodeInputs(obj, nil)
	if note != "" {
		inputs.Fields[object.NoteKey] = structpb.NewStringValue(note)
	}
	for _, path := range c.secrets[kindAndNameOf(obj)] {
		wire.Conceal(structpb.NewStructValue(inputs), path)
	}
	return inputs
}

// dropNulls removes the null fields of a built-in kind, as kubectl apply does.
// The server would turn one in a map of strings into an empty string.
func dropNulls(obj *unstructured.Unstructured) {
	var drop func(v any)
	drop = func(v any) {
		switch v := v.(type) {
		case map[string]any:
			maps.DeleteFunc(v, func(_ string, field any) bool { drop(field); return field == nil })
		case []any:
			for _, item := range v {
				drop(item)
			}
		}
	}
	if kinds.IsBuiltinGroup(obj.GroupVersionKind().Group) {
		drop(obj.Object)
	} else {
		drop(obj.Object["metadata"])
	}
}
