package object

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readywatch/pulumi-kubernetes/schema/kinds"
)

const patchSuffix = "Patch"

// Token is a resource's type, such as kubernetes:apps/v1:Deployment.
type Token string

// TokenOf returns the type of the resource that stands for obj.
func TokenOf(obj *unstructured.Unstructured) Token {
	gvk := obj.GroupVersionKind()
	return Token(fmt.Sprintf("kubernetes:%s/%s:%s", cmp.Or(gvk.Group, "core"), gvk.Version, gvk.Kind))
}

// parts returns what the token spells, which for a Patch is not the kind.
func (t Token) parts() schema.GroupVersionKind {
	_, rest, _ := strings.Cut(string(t), ":")
	apiVersion, name, _ := strings.Cut(rest, ":")
	return schema.FromAPIVersionAndKind(strings.TrimPrefix(apiVersion, "core/"), name)
}

// generic reports whether the token leaves the kind to the inputs.
func (t Token) generic() bool {
	return strings.TrimSuffix(string(t), patchSuffix) == "kubernetes:apiextensions.k8s.io:CustomResource"
}

// Kind returns the kind that the token stands for. A custom kind's own name may
// end in Patch, so that suffix is dropped only from built-in ones.
func (t Token) Kind() schema.GroupVersionKind {
	if target, ok := t.builtin(patchSuffix); ok {
		return target
	}
	return t.parts()
}

// builtin finds the built-in kind that the token names with a suffix.
func (t Token) builtin(suffix string) (schema.GroupVersionKind, bool) {
	gvk := t.parts()
	var cut bool
	gvk.Kind, cut = strings.CutSuffix(gvk.Kind, suffix)
	_, found := kinds.Lookup(gvk)
	return gvk, cut && found
}

func (t Token) isList() bool {
	_, ok := t.builtin("List")
	return ok
}

// patches reports whether the resource manages some fields of obj, and not its life.
func (t Token) patches(obj *unstructured.Unstructured) bool {
	name := t.parts().Kind
	return name == obj.GetKind()+patchSuffix || (t.generic() && strings.HasSuffix(name, patchSuffix))
}

// complete gives obj the apiVersion and kind that it lacks.
func (t Token) complete(obj *unstructured.Unstructured) {
	if t.generic() {
		return
	}
	apiVersion, kind := t.Kind().ToAPIVersionAndKind()
	if given := obj.GetAPIVersion(); given != "" {
		apiVersion = strings.TrimPrefix(given, "core/")
	}
	obj.SetAPIVersion(apiVersion)
	if obj.GetKind() == "" {
		obj.SetKind(kind)
	}
}

func is(obj *unstructured.Unstructured, group, kind string) bool {
	return obj.GroupVersionKind().GroupKind() == schema.GroupKind{Group: group, Kind: kind}
}

// IsSecret reports whether obj is a Secret of the core group.
func IsSecret(obj *unstructured.Unstructured) bool { return is(obj, "", "Secret") }

func isCRD(obj *unstructured.Unstructured) bool {
	return is(obj, "apiextensions.k8s.io", "CustomResourceDefinition")
}
