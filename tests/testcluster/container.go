package testcluster

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const pullBackOffAfter = time.Second

// container works out the status of one container of a kubelet's pod.
type container struct {
	kubelet *kubelet
	spec    corev1.Container
	fate    fate
	path    string
	oneOff  bool // an init container that is not a sidecar
}

func (k *kubelet) container(spec corev1.Container, init bool) container {
	c := container{kubelet: k, spec: spec, fate: k.fate(k.pod.Namespace, spec.Image), path: "spec.containers{" + spec.Name + "}"}
	if init {
		c.path, c.oneOff = "spec.initContainers{"+spec.Name+"}", spec.RestartPolicy == nil
	}
	owner := metav1.GetControllerOfNoCopy(k.pod)
	inJob := !init && owner != nil && owner.Kind == "Job"
	if c.fate.outcome == unspecified && (inJob || c.oneOff) || c.fate.outcome == runs && c.oneOff {
		c.fate.outcome = finishes
	}
	return c
}

// status is the container's status. It is queued while an earlier init container has yet to finish.
func (c container) status(queued bool) corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: c.spec.Name, Image: c.spec.Image, Started: ptr.To(false)}
	if status.State.Waiting = c.obstacle(queued); status.State.Waiting != nil {
		return status
	}
	status.ContainerID = fmt.Sprintf("simulated://%s-%s", c.kubelet.pod.UID, c.spec.Name)
	switch c.fate.outcome {
	case finishes:
		c.exit(&status, 0, "Completed")
	case crashes:
		c.exit(&status, CrashExitCode, "Error")
	case outOfMemory:
		c.exit(&status, oomExitCode, "OOMKilled")
	default:
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: c.kubelet.startTime()}
		status.Started, status.Ready = ptr.To(true), c.fate.outcome != runsUnready
		if !status.Ready {
			c.warn("Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 503")
		}
	}
	return status
}

// obstacle says what keeps the container from starting, in the order that a kubelet meets them.
func (c container) obstacle(queued bool) *corev1.ContainerStateWaiting {
	k := c.kubelet
	switch {
	case queued || k.lacks.mount != "" || c.fate.held || k.before(c.fate.delay):
		if len(k.pod.Spec.InitContainers) > 0 {
			return &corev1.ContainerStateWaiting{Reason: "PodInitializing"}
		}
		return &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	case c.fate.outcome == invalidName:
		message := fmt.Sprintf("Failed to apply default image tag %[1]q: couldn't parse image name %[1]q: "+
			"invalid reference format: repository name must be lowercase", c.spec.Image)
		c.warn("InspectFailed", message)
		return &corev1.ContainerStateWaiting{Reason: "InvalidImageName", Message: message}
	case c.fate.outcome == unpullable:
		return c.pullFailure()
	case k.lacks.environment[c.spec.Name] != "":
		message := k.lacks.environment[c.spec.Name]
		c.warn("Failed", "Error: "+message)
		return &corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError", Message: message}
	default:
		return nil
	}
}

func (c container) pullFailure() *corev1.ContainerStateWaiting {
	cause := fmt.Sprintf("rpc error: code = NotFound desc = failed to pull and unpack image %[1]q: "+
		"failed to resolve reference %[1]q: %[1]s: not found", c.spec.Image)
	c.warn("Failed", fmt.Sprintf("Failed to pull image %q: %s", c.spec.Image, cause))
	c.warn("Failed", "Error: ErrImagePull")
	if c.kubelet.before(c.fate.delay + pullBackOffAfter) {
		return &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: cause}
	}
	c.warn("Failed", "Error: ImagePullBackOff")
	return &corev1.ContainerStateWaiting{
		Reason: "ImagePullBackOff", Message: fmt.Sprintf("Back-off pulling image %q: ErrImagePull: %s", c.spec.Image, cause),
	}
}

// exit leaves the container terminated or, if its pod would restart it, backing off.
func (c container) exit(status *corev1.ContainerStatus, code int32, reason string) {
	pod, at := c.kubelet.pod, c.kubelet.startTime()
	terminated := &corev1.ContainerStateTerminated{
		ExitCode: code, Reason: reason, StartedAt: at, FinishedAt: at, ContainerID: status.ContainerID,
	}
	done := code == 0 && (c.oneOff || pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure)
	if done || pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
		status.State.Terminated, status.Ready = terminated, c.oneOff && code == 0
		return
	}
	id := fmt.Sprintf("%s_%s(%s)", pod.Name, pod.Namespace, pod.UID)
	status.RestartCount, status.LastTerminationState.Terminated = 1, terminated
	status.State.Waiting = &corev1.ContainerStateWaiting{
		Reason: "CrashLoopBackOff", Message: fmt.Sprintf("back-off 10s restarting failed container=%s pod=%s", c.spec.Name, id),
	}
	c.warn("BackOff", fmt.Sprintf("Back-off restarting failed container %s in pod %s", c.spec.Name, id))
}

func (c container) warn(reason, message string) {
	c.kubelet.warnings = append(c.kubelet.warnings, warning{reason, message, c.path})
}
