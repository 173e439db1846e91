package object

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// merge is client-side apply: a three-way patch from the old inputs, the new ones and the live object.
func (u *update) merge(ctx context.Context, body, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	keepLive(body, live, ignoredPaths(u.op, body), fieldpath.NewSet(), fieldpath.NewSet())
	before := addressed(u.old.Inputs, u.ref)
	setEntry(before, "annotations", markAnnotation, "")
	if value.At(body.Object, "metadata", "annotations") == nil {
		// Without a map, the patch would remove other writers' annotations too.
		body.SetAnnotations(map[string]string{})
	}
	kind, patch, err := ThreeWayPatch(before, body, live)
	if err != nil {
		return nil, fmt.Errorf("computing a patch: %w", err)
	}
	return u.cluster.Patch(ctx, u.ref, kind, patch, u.options(false))
}

// ThreeWayPatch returns the patch that makes live agree with after, and removes what only before has.
func ThreeWayPatch(before, after, live *unstructured.Unstructured) (types.PatchType, []byte, error) {
	var documents [3][]byte
	for i, obj := range []*unstructured.Unstructured{before, after, live} {
		var err error
		if documents[i], err = json.Marshal(obj.Object); err != nil {
			return "", nil, err
		}
	}
	if gvk := after.GroupVersionKind(); scheme.Scheme.Recognizes(gvk) {
		meta := strategicpatch.PatchMetaFromStruct{T: goType(gvk)}
		// This fails on a nested field that is newer than our types, which a plain merge can take.
		if patch, err := strategicpatch.CreateThreeWayMergePatch(documents[0], documents[1], documents[2], meta, true); err == nil {
			return types.StrategicMergePatchType, patch, nil
		}
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(documents[0], documents[1], documents[2])
	return types.MergePatchType, patch, err
}
