package release

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
)

// patchFor returns a three-way patch, or nil if none is needed. Most objects of an
// upgrade need none, and that can be seen without the copies that computing one takes.
func patchFor(before, after, live *unstructured.Unstructured) (types.PatchType, []byte, error) {
	if covers(after.Object, before.Object) && covers(live.Object, after.Object) {
		return "", nil, nil
	}
	kind, patch, err := object.ThreeWayPatch(before, after, live)
	if err != nil || string(patch) == "{}" {
		return "", nil, err
	}
	return kind, patch, nil
}

// covers reports whether whole has all that part has. Maps may have more keys, but lists no more items.
func covers(whole, part any) bool {
	switch part := part.(type) {
	case map[string]any:
		fields, ok := whole.(map[string]any)
		for key, field := range part {
			if !covers(fields[key], field) {
				return false
			}
		}
		return ok
	case []any:
		items, ok := whole.([]any)
		return ok && slices.EqualFunc(items, part, covers)
	default:
		return whole == part
	}
}
