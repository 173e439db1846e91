package hooks

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

const concurrentReads = 8

// Witnesses names the objects whose existence says that a chart is installed. If
// it has namespaced ones, those alone count: a second install of the same chart
// may find the first one's ClusterRoles.
func Witnesses(objs []*unstructured.Unstructured) []*unstructured.Unstructured {
	namespaced := slices.ContainsFunc(objs, func(obj *unstructured.Unstructured) bool { return obj.GetNamespace() != "" })
	var names []*unstructured.Unstructured
	for _, obj := range objs {
		if !namespaced || obj.GetNamespace() != "" {
			name := &unstructured.Unstructured{}
			name.SetGroupVersionKind(obj.GroupVersionKind())
			name.SetNamespace(obj.GetNamespace())
			name.SetName(obj.GetName())
			names = append(names, name)
		}
	}
	return names
}

// AnyExists reports whether the cluster has one of objs, other than on its way out.
func (r Runner) AnyExists(ctx context.Context, objs []*unstructured.Unstructured) (bool, error) {
	return r.holdsForAny(ctx, objs, func(_ context.Context, _ *unstructured.Unstructured, found *object.State) bool {
		return found != nil && found.Live.GetDeletionTimestamp() == nil
	})
}

// AnyDiffers reports whether one of objs is missing, or has a field that the cluster has otherwise.
func (r Runner) AnyDiffers(ctx context.Context, objs []*unstructured.Unstructured) (bool, error) {
	ctx = report.To(ctx, nil) // the objects' own resources give any warnings
	return r.holdsForAny(ctx, objs, func(ctx context.Context, obj *unstructured.Unstructured, found *object.State) bool {
		if found == nil {
			return true
		}
		found.Inputs = obj.DeepCopy()
		diff, err := r.Objects.Diff(ctx, r.operation(obj), *found, obj.DeepCopy())
		return err != nil || len(diff.Changes) > 0 // only a replacement can fail
	})
}

// holdsForAny reads objs until test holds for one, which it gets as nil if it is missing.
func (r Runner) holdsForAny(ctx context.Context, objs []*unstructured.Unstructured,
	test func(ctx context.Context, obj *unstructured.Unstructured, found *object.State) bool,
) (bool, error) {
	holds := errors.New("the test holds")
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentReads)
	for _, obj := range objs {
		group.Go(func() error {
			found, err := r.find(ctx, obj)
			if err == nil && test(ctx, obj, found) {
				return holds
			}
			return err
		})
	}
	err := group.Wait()
	if errors.Is(err, holds) {
		return true, nil
	}
	return false, err
}
