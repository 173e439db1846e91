package testcluster

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func (n *Node) schedule(ctx context.Context, pod *corev1.Pod) error {
	if len(pod.Spec.SchedulingGates) > 0 {
		return nil
	}
	obstacle, err := n.claimObstacle(ctx, pod)
	if err != nil {
		return err
	}
	if obstacle == "" {
		obstacle = misfit(pod)
	}
	if obstacle == "" {
		return n.client.CoreV1().Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
			Target:     corev1.ObjectReference{Kind: "Node", Name: NodeName},
		}, metav1.CreateOptions{})
	}
	message := fmt.Sprintf("0/1 nodes are available: %s. preemption: 0/1 nodes are available: "+
		"1 Preemption is not helpful for scheduling.", obstacle)
	status := pod.Status.DeepCopy()
	setCondition(status, corev1.PodScheduled, corev1.PodReasonUnschedulable, message)
	return n.report(ctx, pod, *status, "default-scheduler", warning{reason: "FailedScheduling", message: message})
}

func misfit(pod *corev1.Pod) string {
	if !labels.SelectorFromSet(pod.Spec.NodeSelector).Matches(labels.Set(nodeLabels)) {
		return "1 node(s) didn't match Pod's node affinity/selector"
	}
	for _, container := range allContainers(pod) {
		requests := container.Resources.Requests
		for _, name := range slices.Sorted(maps.Keys(requests)) {
			if requested := requests[name]; requested.Cmp(nodeCapacity[name]) > 0 {
				return fmt.Sprintf("1 Insufficient %s", name)
			}
		}
	}
	return ""
}

func (n *Node) claimObstacle(ctx context.Context, pod *corev1.Pod) (string, error) {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		name := volume.PersistentVolumeClaim.ClaimName
		claim, err := n.client.CoreV1().PersistentVolumeClaims(pod.Namespace).Get(ctx, name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			return fmt.Sprintf("persistentvolumeclaim %q not found", name), nil
		case err != nil:
			return "", err
		case claim.Status.Phase != corev1.ClaimBound:
			return "pod has unbound immediate PersistentVolumeClaims", nil
		}
	}
	return "", nil
}

func allContainers(pod *corev1.Pod) []corev1.Container {
	return slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
}
