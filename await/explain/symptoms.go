package explain

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/readywatch/pulumi-kubernetes/await/rules"
)

// symptom is something wrong that a pod's status shows.
type symptom struct {
	// key is the same for pods that fail alike, though they are at different points of their back-off.
	key  string
	text string
	// container names the one at fault, if one is.
	container string
	// exited is the container whose output would say more.
	exited *corev1.ContainerStatus
}

func symptomsOf(pod *corev1.Pod) []symptom {
	if pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "" {
		return []symptom{{key: pod.Status.Reason, text: rules.Join(pod.Status.Reason, pod.Status.Message)}}
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return []symptom{{key: c.Reason, text: rules.Join("cannot be scheduled", c.Reason, c.Message)}}
		}
	}
	var found []symptom
	for i, status := range statuses(pod) {
		s, ok := containerSymptom(status)
		if !ok {
			continue
		}
		s.container = fmt.Sprintf("container %q", status.Name)
		if i < len(pod.Status.InitContainerStatuses) {
			s.container = "init " + s.container
		}
		s.key += s.container
		found = append(found, s)
	}
	return found
}

func containerSymptom(status corev1.ContainerStatus) (symptom, bool) {
	waiting := status.State.Waiting
	if waiting == nil {
		return crash(status, "")
	}
	switch waiting.Reason {
	case "", "ContainerCreating", "PodInitializing":
		return symptom{}, false
	case "CrashLoopBackOff":
		if s, ok := crash(status, waiting.Reason); ok {
			return s, true
		}
	case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName":
		what := fmt.Sprintf("cannot pull image %q", status.Image)
		return symptom{key: what, text: rules.Join(what, waiting.Reason, waiting.Message)}, true
	}
	return symptom{key: waiting.Reason, text: rules.Join("cannot start", waiting.Reason, waiting.Message)}, true
}

// crash describes a container that has exited when it should not have, and is not ready again.
func crash(status corev1.ContainerStatus, backOff string) (symptom, bool) {
	exit := LastExit(status)
	finished := status.State.Terminated != nil && exit.ExitCode == 0
	if exit == nil || finished || status.Ready {
		return symptom{}, false
	}
	text := fmt.Sprintf("exited with code %d", exit.ExitCode)
	key := text
	if exit.Reason != "" && exit.Reason != "Error" {
		text += " (" + exit.Reason + ")"
	}
	if backOff != "" || status.RestartCount > 0 {
		text = "CrashLoopBackOff: " + text
	}
	return symptom{key: key, text: text, exited: &status}, true
}

// LastExit returns how a container last ended, or nil if it never has.
func LastExit(status corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	if status.State.Terminated != nil {
		return status.State.Terminated
	}
	return status.LastTerminationState.Terminated
}
