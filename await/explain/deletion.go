package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/await/rules"
)

// nodeSlack is how long after its grace period a pod's node may take to confirm that it has stopped.
const nodeSlack = 30 * time.Second

var holders = map[string]string{
	"kubernetes.io/pvc-protection": "a pod still uses the claim",
	"kubernetes.io/pv-protection":  "the volume is still bound to a claim",
}

// Undeleted explains what holds obj's deletion up.
func Undeleted(obj *unstructured.Unstructured, c Cluster, now time.Time) (causes []string) {
	for _, finalizer := range obj.GetFinalizers() {
		switch holder, known := holders[finalizer]; {
		case known:
			causes = append(causes, holder)
		case finalizer != metav1.FinalizerDeleteDependents && finalizer != metav1.FinalizerOrphanDependents:
			causes = append(causes, fmt.Sprintf("finalizer %q has not been removed; check that its controller is running", finalizer))
		}
	}
	if w, ok := asWorkload(obj); ok && slices.Contains(obj.GetFinalizers(), metav1.FinalizerDeleteDependents) {
		return append(causes, lingering(c.Pods(w.GetNamespace(), w.selector), now)...)
	}
	switch obj.GroupVersionKind().GroupKind().String() {
	case "Namespace":
		causes = append(causes, contents(obj)...)
	case "Pod":
		if pod, err := rules.As[corev1.Pod](obj); err == nil && len(causes) == 0 {
			causes = lingering([]*corev1.Pod{pod}, now)
		}
	}
	return causes
}

func contents(namespace *unstructured.Unstructured) (causes []string) {
	for _, kind := range []corev1.NamespaceConditionType{
		corev1.NamespaceContentRemaining, corev1.NamespaceFinalizersRemaining, corev1.NamespaceDeletionContentFailure,
		corev1.NamespaceDeletionDiscoveryFailure, corev1.NamespaceDeletionGVParsingFailure,
	} {
		if condition := rules.ConditionOf(namespace, string(kind)); condition.Is("True") {
			causes = append(causes, condition.Why())
		}
	}
	return causes
}

// lingering names the first terminating pod that is not simply using its grace period.
func lingering(pods []*corev1.Pod, now time.Time) []string {
	for _, pod := range pods {
		finalizers := slices.DeleteFunc(slices.Clone(pod.Finalizers), func(f string) bool { return f == metav1.FinalizerDeleteDependents })
		switch {
		case pod.DeletionTimestamp == nil:
		case len(finalizers) > 0:
			return []string{fmt.Sprintf("a pod is held by finalizers: %s [pod %s]", strings.Join(finalizers, ", "), pod.Name)}
		case now.Sub(pod.DeletionTimestamp.Time) > nodeSlack:
			return []string{fmt.Sprintf("a pod is past its grace period; check that node %q is up [pod %s]", pod.Spec.NodeName, pod.Name)}
		}
	}
	return nil
}
