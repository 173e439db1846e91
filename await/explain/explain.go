// Package explain says why an object is not ready, or not gone.
//
// It is never part of a verdict. It names what is wrong, not what is merely
// under way, so a healthy rollout has no causes. It asks its [Cluster] only for
// what the facts so far make relevant, and does no I/O of its own.
package explain

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/readywatch/pulumi-kubernetes/await/rules"
)

// Cluster answers from what is known so far, without blocking. What is not known
// yet is empty, and the caller explains again when it is.
type Cluster interface {
	// Pods returns the pods that match a label selector.
	Pods(namespace, selector string) []*corev1.Pod
	// ReplicaSets returns those that match a label selector, read no earlier than a revision began.
	ReplicaSets(namespace, selector, revision string) []*appsv1.ReplicaSet
	// Warnings returns the warning Events about an object.
	Warnings(namespace string, subject types.UID) []*corev1.Event
	// Get returns an object, or nil with known set if there is none.
	Get(resource schema.GroupVersionResource, namespace, name string) (obj *unstructured.Unstructured, known bool)
	// Output returns the last lines that a container wrote before it exited, fit to be shown.
	Output(pod *corev1.Pod, container corev1.ContainerStatus) []string
}

// Resources that explanations look up by name.
var (
	Services        = corev1.SchemeGroupVersion.WithResource("services")
	claims          = corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims")
	serviceAccounts = corev1.SchemeGroupVersion.WithResource("serviceaccounts")
	ingressClasses  = schema.GroupVersionResource{Group: "networking.k8s.io", Version: "v1", Resource: "ingressclasses"}
	// StorageClasses are also what the verdict on a claim depends on.
	StorageClasses = schema.GroupVersionResource{Group: "storage.k8s.io", Version: "v1", Resource: "storageclasses"}
)

// Report is an explanation.
type Report struct {
	// Causes are sentences. Lines after the first quote a container's output.
	Causes []string
	// Pods are those of a workload's current revision.
	Pods []*corev1.Pod
}

// Unready explains why obj is not ready.
func Unready(obj *unstructured.Unstructured, c Cluster) Report {
	if w, ok := asWorkload(obj); ok {
		return w.explain(c)
	}
	var causes []string
	switch obj.GroupVersionKind().GroupKind().String() {
	case "Pod":
		if pod, err := rules.As[corev1.Pod](obj); err == nil {
			return Report{Causes: Pods([]*corev1.Pod{pod}, c)}
		}
	case "PersistentVolumeClaim":
		return Report{Causes: unbound(obj, c)}
	case "Ingress.networking.k8s.io":
		causes = ingress(obj, c)
	case "Secret":
		name := obj.GetAnnotations()[corev1.ServiceAccountNameKey]
		return Report{Causes: missing(c, serviceAccounts, "ServiceAccount", obj.GetNamespace(), name)}
	}
	return Report{Causes: append(causes, warningsAbout(obj, lastWrite(obj), c)...)}
}

// warningsAbout returns the latest warning about obj, if there has been one since a time.
func warningsAbout(obj metav1.Object, since time.Time, c Cluster) []string {
	namespace := obj.GetNamespace()
	if namespace == "" {
		namespace = metav1.NamespaceDefault // where Events about cluster-scoped objects go
	}
	event := latest(c.Warnings(namespace, obj.GetUID()), func(e *corev1.Event) bool { return !lastSeen(e).Before(since) })
	if event == nil {
		return nil
	}
	return []string{rules.Join(event.Reason, event.Message)}
}

func latest(events []*corev1.Event, relevant func(*corev1.Event) bool) (newest *corev1.Event) {
	for _, event := range events {
		if relevant(event) && (newest == nil || !lastSeen(event).Before(lastSeen(newest))) {
			newest = event
		}
	}
	return newest
}

func lastSeen(event *corev1.Event) time.Time {
	switch {
	case event.Series != nil:
		return event.Series.LastObservedTime.Time
	case !event.LastTimestamp.IsZero():
		return event.LastTimestamp.Time
	}
	return event.CreationTimestamp.Time
}

// lastWrite returns when obj was last edited, by the server's clock.
func lastWrite(obj metav1.Object) time.Time {
	last := obj.GetCreationTimestamp().Time
	for _, entry := range obj.GetManagedFields() {
		if entry.Subresource == "" && entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}
