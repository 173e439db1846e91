package manifest

import (
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Flatten replaces each List by its items, at any depth. As in kubectl, the items
// of a ConfigMapList and the like may leave out their apiVersion and kind. The
// result shares memory with objs, which are not changed.
func Flatten(objs []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	return flattenAll(objs, checkType)
}

func flattenAll(objs []*unstructured.Unstructured, check func(*unstructured.Unstructured) error) ([]*unstructured.Unstructured, error) {
	result := make([]*unstructured.Unstructured, 0, len(objs))
	for i, obj := range objs {
		items, err := flatten(obj, check)
		if err != nil {
			return nil, fmt.Errorf("object %d of %d: %w", i+1, len(objs), err)
		}
		result = append(result, items...)
	}
	return result, nil
}

// flatten returns the objects that obj stands for, each of which has passed check.
func flatten(obj *unstructured.Unstructured, check func(*unstructured.Unstructured) error) ([]*unstructured.Unstructured, error) {
	if !isList(obj) {
		return []*unstructured.Unstructured{obj}, check(obj)
	}
	if err := checkType(obj); err != nil {
		return nil, err
	}
	items, ok := obj.Object["items"].([]any)
	if !ok && obj.Object["items"] != nil {
		return nil, fmt.Errorf("items is %s, not a list", shape(obj.Object["items"]))
	}
	var result []*unstructured.Unstructured
	for i, item := range items {
		if item == nil {
			continue
		}
		fields, ok := item.(map[string]any)
		if !ok {
			return nil, fmt.Errorf("items[%d] is %s, not an object", i, shape(item))
		}
		nested, err := flatten(typedItem(obj, fields), check)
		if err != nil {
			return nil, fmt.Errorf("items[%d]: %w", i, err)
		}
		result = append(result, nested...)
	}
	return result, nil
}

// isList tells a List from a custom resource that has a field called items, or a
// kind such as AllowList: that has a name, and its items are not objects.
func isList(obj *unstructured.Unstructured) bool {
	value, hasItems := obj.Object["items"]
	items, isSlice := value.([]any)
	switch {
	case obj.GetKind() == "List":
		return true
	case obj.GetName() == "":
		return isSlice || hasItems && strings.HasSuffix(obj.GetKind(), "List")
	case len(items) == 0:
		return false
	}
	first, _ := items[0].(map[string]any)
	return text(first, "kind") != "" && text(first, "apiVersion") != "" && first["metadata"] != nil
}

func typedItem(list *unstructured.Unstructured, fields map[string]any) *unstructured.Unstructured {
	if fields["kind"] == nil && fields["apiVersion"] == nil {
		fields = maps.Clone(fields)
		fields["kind"] = strings.TrimSuffix(list.GetKind(), "List")
		fields["apiVersion"] = list.GetAPIVersion()
	}
	return &unstructured.Unstructured{Object: fields}
}
