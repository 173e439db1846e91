package rules

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

func pod(p *corev1.Pod, s Snapshot) Verdict {
	switch p.Status.Phase {
	case corev1.PodSucceeded:
		return ready("succeeded")
	case corev1.PodFailed:
		return failed("%s", Join("the pod failed", p.Status.Reason, p.Status.Message))
	}
	switch {
	case lags(s.Object):
		return waiting("waiting for its node to see the change")
	case ConditionOf(s.Object, "Ready").Is("True"):
		return ready("ready")
	}
	if verdict := Images(p); verdict.State == Failed {
		return verdict
	}
	return waiting("%s", Join("the pod is not ready", string(p.Status.Phase)))
}

// Images fails a wait if one of pods names an image that no registry could
// hold, which only an edit can mend. The pods must be of the current revision.
func Images(pods ...*corev1.Pod) Verdict {
	for _, p := range pods {
		containers := slices.Concat(p.Spec.InitContainers, p.Spec.Containers)
		for _, status := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
			if status.State.Waiting == nil || status.State.Waiting.Reason != "InvalidImageName" {
				continue
			}
			// A pod's image can be edited, and its status then lags.
			if slices.ContainsFunc(containers, func(c corev1.Container) bool { return c.Name == status.Name && c.Image == status.Image }) {
				return failed("the image name %q is invalid; correct it", status.Image)
			}
		}
	}
	return Verdict{}
}

// PodEnded is the waitFor expression for a pod that has stopped, however it fared.
const PodEnded = "jsonpath={.status[?@ == 'Succeeded' || @ == 'Failed']}"
