package testcluster

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// kubelet works out, without I/O, the status that a pod has at one moment.
type kubelet struct {
	pod     *corev1.Pod
	sandbox sandbox
	lacks   lacks
	fate    func(namespace, image string) fate
	now     time.Time

	warnings  []warning
	changesIn time.Duration // zero if time alone changes nothing
}

func (k *kubelet) status() corev1.PodStatus {
	status := *k.pod.Status.DeepCopy()
	status.StartTime = ptr.To(k.startTime())
	status.HostIP, status.HostIPs = loopback, []corev1.HostIP{{IP: loopback}}
	if k.lacks.mount == "" {
		status.PodIP, status.PodIPs = k.sandbox.ip, []corev1.PodIP{{IP: k.sandbox.ip}}
	} else {
		k.warnings = append(k.warnings, warning{reason: "FailedMount", message: k.lacks.mount})
	}

	var incomplete, unready []string
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, spec := range k.pod.Spec.InitContainers {
		c := k.container(spec, true).status(len(incomplete) > 0)
		status.InitContainerStatuses = append(status.InitContainerStatuses, c)
		if !c.Ready {
			incomplete = append(incomplete, c.Name)
		}
	}
	for _, spec := range k.pod.Spec.Containers {
		c := k.container(spec, false).status(len(incomplete) > 0)
		status.ContainerStatuses = append(status.ContainerStatuses, c)
		if !c.Ready {
			unready = append(unready, c.Name)
		}
	}
	status.Phase = phase(status)
	setConditions(&status, incomplete, unready)
	return status
}

// startTime is in whole seconds, as the server stores it, so that an unchanged status compares equal.
func (k *kubelet) startTime() metav1.Time { return metav1.NewTime(k.sandbox.created).Rfc3339Copy() }

// before reports whether the pod is younger than age, and if so arranges another look.
func (k *kubelet) before(age time.Duration) bool {
	left := k.sandbox.created.Add(age).Sub(k.now)
	if age == 0 || left <= 0 {
		return false
	}
	if k.changesIn == 0 || left < k.changesIn {
		k.changesIn = left
	}
	return true
}

func phase(status corev1.PodStatus) corev1.PodPhase {
	failed := func(c corev1.ContainerStatus) bool {
		return c.State.Terminated != nil && c.State.Terminated.ExitCode != 0
	}
	alive := func(c corev1.ContainerStatus) bool { return c.State.Terminated == nil }
	neverRan := func(c corev1.ContainerStatus) bool { return c.State.Waiting != nil && c.RestartCount == 0 }
	switch {
	case slices.ContainsFunc(status.InitContainerStatuses, failed):
		return corev1.PodFailed
	case status.Phase == corev1.PodPending && slices.ContainsFunc(status.ContainerStatuses, neverRan):
		return corev1.PodPending
	case slices.ContainsFunc(status.ContainerStatuses, alive):
		return corev1.PodRunning
	case slices.ContainsFunc(status.ContainerStatuses, failed):
		return corev1.PodFailed
	default:
		return corev1.PodSucceeded
	}
}

func setConditions(status *corev1.PodStatus, incomplete, unready []string) {
	var reason, message string
	if len(incomplete) > 0 {
		reason, message = "ContainersNotInitialized", fmt.Sprintf("containers with incomplete status: %s", incomplete)
	}
	setCondition(status, corev1.PodInitialized, reason, message)

	switch {
	case status.Phase == corev1.PodSucceeded:
		reason, message = "PodCompleted", ""
	case status.Phase == corev1.PodFailed:
		reason, message = "PodFailed", ""
	case len(unready) > 0:
		reason, message = "ContainersNotReady", fmt.Sprintf("containers with unready status: %s", unready)
	}
	setCondition(status, corev1.ContainersReady, reason, message)
	setCondition(status, corev1.PodReady, reason, message)
	setCondition(status, corev1.PodScheduled, "", "")
}
