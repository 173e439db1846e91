package release

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

const (
	deleted = "deleted"
	// mostFields bounds the fields that a message names for one object.
	mostFields = 3
)

// drift says, by object, where the cluster departs from a manifest in a way that an upgrade would repair.
func (k *kubeClient) drift(manifest string) (map[string]string, error) {
	list, unserved, err := k.locate(manifest, false)
	if err != nil {
		return nil, err
	}
	found := map[string]string{}
	for _, obj := range unserved {
		found[driftName(obj)] = deleted
	}
	var mu sync.Mutex
	return found, k.inOrder(list, func(ctx context.Context, info *resource.Info) error {
		problem, err := k.driftOf(ctx, info)
		if apierrors.IsForbidden(err) {
			report.Warnf(ctx, "%s was not checked for drift: %v", describe(info), err)
		} else if err != nil {
			return fmt.Errorf("cannot read %s: %w", describe(info), object.Reword(err))
		}
		if problem != "" {
			mu.Lock()
			defer mu.Unlock()
			found[driftName(objectOf(info))] = problem
		}
		return nil
	})
}

func driftName(obj *unstructured.Unstructured) string {
	return strings.ReplaceAll(object.Describe(obj), `"`, "")
}

func (k *kubeClient) driftOf(ctx context.Context, info *resource.Info) (problem string, _ error) {
	if info.Name == "" {
		return "", nil
	}
	live, err := k.Cluster.Get(ctx, refOf(info))
	if apierrors.IsNotFound(err) || (err == nil && live.GetDeletionTimestamp() != nil) {
		if value.At(objectOf(info).Object, "spec", "ttlSecondsAfterFinished") != nil {
			return "", nil // a Job that is meant to go
		}
		return deleted, nil
	}
	if err != nil {
		return "", err
	}
	wanted := insistedOn(objectOf(info), live)
	kind, patch, err := patchFor(wanted, wanted, live)
	if patch == nil {
		return "", err
	}
	// The server may spell a value differently, or a webhook rewrite it. Only a dry run can tell.
	write := k.write(http.MethodPatch, string(kind), patch)
	write.DryRun = true
	repaired, err := k.Cluster.Send(report.To(ctx, nil), refOf(info), write)
	if err != nil {
		return changedFields(object.Departures(wanted, live)), ctx.Err()
	}
	return changedFields(value.Changes(content(live), content(repaired))), nil
}

// insistedOn leaves out what the chart only holds a place for, and what an autoscaler has taken over.
func insistedOn(obj, live *unstructured.Unstructured) *unstructured.Unstructured {
	wanted := obj.DeepCopy()
	delete(wanted.Object, "status")
	unstructured.RemoveNestedField(wanted.Object, "metadata", "labels", "app.kubernetes.io/managed-by") // Helm overwrites it
	if slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource == "scale" && !strings.HasPrefix(entry.Manager, "kubectl")
	}) {
		unstructured.RemoveNestedField(wanted.Object, "spec", "replicas")
	}
	if wanted.Object["aggregationRule"] != nil {
		delete(wanted.Object, "rules")
	}
	dropPlaceholders(wanted.Object)
	return wanted
}

// dropPlaceholders removes nulls and empty strings, which controllers are expected to fill: a caBundle, a certificate.
func dropPlaceholders(v any) {
	switch v := v.(type) {
	case map[string]any:
		for key, field := range v {
			if field == nil || (field == "" && (key == "caBundle" || strings.Contains(key, "."))) {
				delete(v, key)
			}
			dropPlaceholders(field)
		}
	case []any:
		for _, item := range v {
			dropPlaceholders(item)
		}
	}
}

// content is an object without what changes by itself.
func content(obj *unstructured.Unstructured) map[string]any {
	fields := maps.Clone(obj.Object)
	delete(fields, "status")
	fields["metadata"] = map[string]any{
		"labels": value.At(obj.Object, "metadata", "labels"), "annotations": value.At(obj.Object, "metadata", "annotations"),
	}
	return fields
}

// changedFields names fields and never values, which may be secret.
func changedFields(changes []value.Change) string {
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Path.String())
	}
	slices.Sort(paths)
	if more := len(paths) - mostFields; more > 0 {
		paths = append(paths[:mostFields], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(paths, ", ")
}
