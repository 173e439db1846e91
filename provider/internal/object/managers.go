package object

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
)

// createManager posts every object, and makes every client-side update.
const createManager = "pulumi-kubernetes"

// fieldManager returns the name to apply as: the annotation's, the stored one or a new one.
func (c *Client) fieldManager(d directives, stored string) string {
	if !c.opts.EnableServerSideApply {
		return createManager
	}
	suffix := make([]byte, 4)
	_, _ = rand.Read(suffix) // it never fails
	return cmp.Or(d.manager, stored, createManager+"-"+hex.EncodeToString(suffix))
}

// ownership tells a resource's entries in managedFields from other writers'.
type ownership struct {
	manager, previous string
	// whole is false for a Patch, which inherits nothing but its previous name's fields.
	whole bool
}

func (o ownership) holds(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == o.manager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}

// inherits reports whether the resource takes over an entry's fields. Without
// that, a field that leaves the inputs would stay, and one that changes would conflict.
func (o ownership) inherits(entry metav1.ManagedFieldsEntry) bool {
	switch {
	case entry.Subresource != "" || o.holds(entry):
		return false
	case entry.Operation == metav1.ManagedFieldsOperationApply:
		return entry.Manager == o.previous || (o.whole && entry.Manager == "kubectl")
	}
	return o.whole && slices.ContainsFunc([]string{createManager, "kubectl", "before-first-apply", "pulumi-resource-kubernetes"},
		func(prefix string) bool { return strings.HasPrefix(entry.Manager, prefix) })
}

// fields splits the managed fields of live between the resource and everyone else.
func (o ownership) fields(live *unstructured.Unstructured) (ours, theirs *fieldpath.Set, err error) {
	ours, theirs = fieldpath.NewSet(), fieldpath.NewSet()
	for _, entry := range live.GetManagedFields() {
		set := fieldpath.NewSet()
		if entry.FieldsV1 != nil {
			if err := set.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())); err != nil {
				return nil, nil, fmt.Errorf("reading the fields that %q manages: %w", entry.Manager, err)
			}
		}
		if o.holds(entry) || o.inherits(entry) {
			ours = ours.Union(set)
		} else {
			theirs = theirs.Union(set)
		}
	}
	return ours, theirs, nil
}

// adopt moves the inherited fields of live to the resource's manager. It fails
// with a conflict if the object has changed since it was read.
func (c *Client) adopt(ctx context.Context, ref cluster.Ref, live *unstructured.Unstructured, o ownership) error {
	entries := live.GetManagedFields()
	first := slices.IndexFunc(entries, o.inherits)
	if first < 0 {
		return nil
	}
	ours, _, err := o.fields(live)
	if err != nil {
		return err
	}
	encoded, err := ours.ToJSON()
	if err != nil {
		return err
	}
	merged := entries[first]
	if held := slices.IndexFunc(entries, o.holds); held >= 0 {
		merged = entries[held]
	}
	merged.Manager, merged.Operation, merged.FieldsV1 = o.manager, metav1.ManagedFieldsOperationApply, metav1.NewFieldsV1(string(encoded))
	entries = slices.DeleteFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return o.holds(entry) || o.inherits(entry) })
	patch, err := json.Marshal(metav1.PartialObjectMetadata{
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: live.GetResourceVersion(), ManagedFields: append(entries, merged)},
	})
	if err != nil {
		return err
	}
	_, err = c.cluster.Patch(ctx, ref, types.MergePatchType, patch, cluster.WriteOptions{Manager: createManager})
	return err
}

// inheritsAll reports whether err lists conflicts, and adoption would end them all.
func (o ownership) inheritsAll(err error, live *unstructured.Unstructured) bool {
	clashes := conflicts(err)
	return len(clashes) > 0 && !slices.ContainsFunc(clashes, func(cause metav1.StatusCause) bool {
		return strings.Contains(cause.Message, "with subresource") ||
			!slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
				return o.inherits(entry) && strings.HasPrefix(cause.Message, fmt.Sprintf("conflict with %q", entry.Manager))
			})
	})
}

func manages(live *unstructured.Unstructured, manager string) bool {
	return slices.ContainsFunc(live.GetManagedFields(), ownership{manager: manager}.holds)
}
