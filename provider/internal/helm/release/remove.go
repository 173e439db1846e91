package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"helm.sh/helm/v4/pkg/kube"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// The annotations by which Helm says whose an object is.
const (
	ownerName      = "meta.helm.sh/release-name"
	ownerNamespace = "meta.helm.sh/release-namespace"
)

// Delete deletes hooks, or in an uninstall the release's objects.
func (k *kubeClient) Delete(list kube.ResourceList, _ metav1.DeletionPropagation) (*kube.Result, []error) {
	var err error
	if k.going, err = k.removeAll(list); err == nil {
		return &kube.Result{}, nil
	}
	if !slices.ContainsFunc(list, isHook) {
		k.failure = err
	}
	return nil, []error{err}
}

// removeAll returns the objects that have yet to go.
func (k *kubeClient) removeAll(list kube.ResourceList) (going kube.ResourceList, err error) {
	var mu sync.Mutex
	err = k.inOrder(list, func(ctx context.Context, info *resource.Info) error {
		live, err := k.remove(ctx, info)
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("cannot delete %s: %w", describe(info), err)
		}
		if live != nil {
			mu.Lock()
			defer mu.Unlock()
			going = append(going, &resource.Info{Mapping: info.Mapping, Namespace: info.Namespace, Name: info.Name, Object: slim(live)})
		}
		return nil
	})
	return going, err
}

func (k *kubeClient) remove(ctx context.Context, info *resource.Info) (*unstructured.Unstructured, error) {
	if info.Name == "" {
		return nil, nil // its name was generated, and Helm keeps no note of it
	}
	if !isHook(info) {
		live, err := k.Cluster.Metadata(ctx, refOf(info))
		if err != nil || kept(&live) {
			return nil, err
		}
		if live.Annotations[ownerName] != k.spec.Name || live.Annotations[ownerNamespace] != k.spec.Namespace {
			report.Warnf(ctx, "%s stays, because its annotations no longer name %s", describe(info), k.operation)
			return nil, nil
		}
	}
	return k.Cluster.Delete(ctx, refOf(info), metav1.DeletePropagationBackground)
}

func kept(obj metav1.Object) bool {
	return obj.GetAnnotations()[kube.ResourcePolicyAnno] == kube.KeepPolicy
}

// recreatePods deletes a workload's pods, so that its controller makes new ones.
func (k *kubeClient) recreatePods(ctx context.Context, info *resource.Info) error {
	fields, _ := value.At(objectOf(info).Object, "spec", "selector").(map[string]any)
	switch info.Mapping.GroupVersionKind.GroupKind().String() {
	case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps":
	case "ReplicationController":
		fields = map[string]any{"matchLabels": fields}
	default:
		return nil
	}
	var given metav1.LabelSelector
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &given)
	selector, unusable := metav1.LabelSelectorAsSelector(&given)
	if err = errors.Join(err, unusable); err == nil && !selector.Empty() {
		err = k.deletePods(ctx, info, selector.String())
	}
	if err != nil {
		return fmt.Errorf("cannot recreate the pods of %s: %w", describe(info), err)
	}
	return nil
}

func (k *kubeClient) deletePods(ctx context.Context, workload *resource.Info, selector string) error {
	ref := cluster.Ref{Resource: corev1.SchemeGroupVersion.WithResource("pods"), Namespace: workload.Namespace}
	pods, err := k.Cluster.ListMetadata(ctx, ref, selector)
	if err != nil {
		return err
	}
	var going kube.ResourceList
	for _, pod := range pods {
		ref.Name = pod.Name
		live, err := k.Cluster.Delete(ctx, ref, metav1.DeletePropagationBackground)
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		if live != nil {
			going = append(going, k.infoOf(live, cluster.Mapping{Resource: ref.Resource, Namespaced: true}))
		}
	}
	if !k.awaits() {
		return nil
	}
	// Until they have gone, the workload's status may still count them as ready.
	if err := k.waitAll(going, "gone", k.Waiter.Gone); err != nil {
		return err
	}
	live, err := k.Cluster.Get(ctx, refOf(workload))
	if err == nil {
		k.wrote(workload, live)
	}
	return err
}
