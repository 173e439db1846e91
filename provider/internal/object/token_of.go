package object

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// TokenOf returns the type of the resource that stands for obj.
func TokenOf(obj *unstructured.Unstructured) Token {
	gvk := obj.GroupVersionKind()
	return Token(fmt.Sprintf("kubernetes:%s/%s:%s", cmp.Or(gvk.Group, "core"), gvk.Version, gvk.Kind))
}
