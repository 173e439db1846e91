package explain

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/readywatch/pulumi-kubernetes/await/rules"
)

const (
	revisionAnnotation = "deployment.kubernetes.io/revision"
	// A DaemonSet's pods carry this label, with the value of its template annotation.
	templateGenerationLabel = "pod-template-generation"
)

// workload is an object whose controller runs pods.
type workload struct {
	*unstructured.Unstructured

	selector string
}

func asWorkload(obj *unstructured.Unstructured) (workload, bool) {
	switch obj.GroupVersionKind().GroupKind().String() {
	case "ReplicationController":
		set, _, _ := unstructured.NestedStringMap(obj.Object, "spec", "selector")
		return workload{obj, labels.Set(set).String()}, len(set) > 0
	case "Deployment.apps", "ReplicaSet.apps", "StatefulSet.apps", "DaemonSet.apps", "Job.batch":
		fields, _, _ := unstructured.NestedMap(obj.Object, "spec", "selector")
		var spec metav1.LabelSelector
		if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &spec) != nil {
			return workload{}, false
		}
		selector, err := metav1.LabelSelectorAsSelector(&spec)
		if err == nil && !selector.Empty() {
			return workload{obj, selector.String()}, true
		}
	}
	return workload{}, false
}

func (w workload) explain(c Cluster) Report {
	// Until the controller has seen the write, every pod is of an earlier revision.
	observed, _, _ := unstructured.NestedInt64(w.Object, "status", "observedGeneration")
	if observed < w.GetGeneration() && w.GetKind() != "Job" {
		return Report{Causes: w.refusals(nil, c)}
	}
	pods := slices.DeleteFunc(slices.Clone(c.Pods(w.GetNamespace(), w.selector)), func(p *corev1.Pod) bool {
		// Other controllers replace a pod that has failed, and leave it lying.
		return p.DeletionTimestamp != nil || p.Status.Phase == corev1.PodFailed && w.GetKind() != "Job"
	})
	current := w.current(pods, c)
	causes := slices.Concat(w.refusals(current, c), Pods(current, c))
	if w.GetKind() == "StatefulSet" && len(causes) == 0 {
		causes = w.blocker(pods)
	}
	if failure := rules.ConditionOf(w.Unstructured, "ReplicaFailure"); failure.Is("True") {
		causes = slices.Insert(causes, 0, rules.Join("its pods are refused", failure.Why()))
	}
	return Report{causes, current}
}

// refusals explains why pods cannot be created, for the kinds that say so only in Events.
func (w workload) refusals(pods []*corev1.Pod, c Cluster) []string {
	if !slices.Contains([]string{"StatefulSet", "DaemonSet", "Job"}, w.GetKind()) {
		return nil
	}
	since := lastWrite(w)
	for _, pod := range pods { // a later pod shows that the obstacle has gone
		if pod.CreationTimestamp.After(since) {
			since = pod.CreationTimestamp.Time
		}
	}
	event := latest(c.Warnings(w.GetNamespace(), w.GetUID()), func(e *corev1.Event) bool {
		return e.Reason == "FailedCreate" && !lastSeen(e).Before(since)
	})
	if event == nil {
		return nil
	}
	return []string{rules.Join("its pods are refused", event.Reason, event.Message)}
}

// current picks the pods of the newest revision.
func (w workload) current(pods []*corev1.Pod, c Cluster) []*corev1.Pod {
	owner, label, revision := w.GetUID(), "", ""
	switch w.GetKind() {
	case "Deployment":
		if !slices.ContainsFunc(pods, unready) {
			return nil // no need to find out whose they are
		}
		owner = w.replicaSet(c)
	case "StatefulSet":
		label, revision = appsv1.StatefulSetRevisionLabel, w.updateRevision()
	case "DaemonSet":
		label, revision = templateGenerationLabel, w.GetAnnotations()[appsv1.DeprecatedTemplateGeneration]
	}
	return slices.DeleteFunc(slices.Clone(pods), func(p *corev1.Pod) bool {
		return !controlledBy(p, owner) || p.Labels[label] != revision
	})
}

func (w workload) updateRevision() string {
	revision, _, _ := unstructured.NestedString(w.Object, "status", "updateRevision")
	return revision
}

func controlledBy(obj metav1.Object, owner types.UID) bool {
	controller := metav1.GetControllerOfNoCopy(obj)
	return controller != nil && controller.UID == owner
}

// replicaSet finds a Deployment's current ReplicaSet. The revision is not enough:
// under Recreate it stays the old one until the old pods have gone.
func (w workload) replicaSet(c Cluster) types.UID {
	deployment, err := rules.As[appsv1.Deployment](w.Unstructured)
	if err != nil {
		return ""
	}
	revision := deployment.Annotations[revisionAnnotation]
	for _, set := range c.ReplicaSets(w.GetNamespace(), w.selector, revision) {
		if controlledBy(set, w.GetUID()) && set.Annotations[revisionAnnotation] == revision &&
			equality.Semantic.DeepEqual(unhashed(set.Spec.Template), unhashed(deployment.Spec.Template)) {
			return set.UID
		}
	}
	return ""
}

func unhashed(template corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	template.Labels = maps.Clone(template.Labels)
	delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	return template
}

// blocker names a broken pod of an earlier revision that a StatefulSet's
// controller will wait for, and so never replace.
func (w workload) blocker(pods []*corev1.Pod) []string {
	set, err := rules.As[appsv1.StatefulSet](w.Unstructured)
	if err != nil {
		return nil
	}
	for _, pod := range pods {
		old := pod.Labels[appsv1.StatefulSetRevisionLabel] != w.updateRevision()
		if controlledBy(pod, w.GetUID()) && old && unready(pod) && len(symptomsOf(pod)) > 0 && replaceable(set, pod) {
			return []string{fmt.Sprintf("an unready pod of an earlier revision holds the rollout up; "+
				"delete pod %s, and it comes back updated", pod.Name)}
		}
	}
	return nil
}

// replaceable reports whether pod would come back at the newest revision.
func replaceable(set *appsv1.StatefulSet, pod *corev1.Pod) bool {
	ordinal, _ := strconv.Atoi(strings.TrimPrefix(pod.Name, set.Name+"-"))
	if set.Spec.Ordinals != nil {
		ordinal -= int(set.Spec.Ordinals.Start)
	}
	update := set.Spec.UpdateStrategy.RollingUpdate
	return update == nil || update.Partition == nil || ordinal >= int(*update.Partition)
}
