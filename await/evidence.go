package await

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/readywatch/pulumi-kubernetes/await/explain"
	"github.com/readywatch/pulumi-kubernetes/await/watch"
)

// More of a log is read than is shown, so that a secret of several lines is masked whole.
const (
	logLinesRead, logBytesRead = 100, 256 << 10
	logLinesShown              = 5
)

var replicaSets = appsv1.SchemeGroupVersion.WithResource("replicasets")

// evidence is the [explain.Cluster] of a wait.
type evidence struct{ *wait }

func (e evidence) Pods(namespace, selector string) []*corev1.Pod {
	return watch.Decode[corev1.Pod](e.see(watch.Matching(watch.Pods, namespace, selector, "").Advisory()).Objects)
}

// sparing is evidence that polls pods. When they are being deleted, all change and few changes matter.
type sparing struct{ evidence }

func (s sparing) Pods(namespace, selector string) []*corev1.Pod {
	return watch.Decode[corev1.Pod](s.see(watch.Matching(watch.Pods, namespace, selector, "").Sample(sampleSize).Advisory()).Objects)
}

func (e evidence) ReplicaSets(namespace, selector, revision string) []*appsv1.ReplicaSet {
	q := watch.Matching(replicaSets, namespace, selector, "").Once(revision).Advisory()
	return watch.Decode[appsv1.ReplicaSet](e.see(q).Objects)
}

func (e evidence) Warnings(namespace string, subject types.UID) []*corev1.Event {
	return watch.Decode[corev1.Event](e.see(watch.WarningsAbout(namespace, subject).Advisory()).Objects)
}

func (e evidence) Get(resource schema.GroupVersionResource, namespace, name string) (*unstructured.Unstructured, bool) {
	state := e.see(watch.Named(resource, namespace, name).Polled().Advisory())
	return only(state), state.Synced
}

func (e evidence) Output(pod *corev1.Pod, container corev1.ContainerStatus) []string {
	if e.options.HidePodLogs {
		return nil
	}
	q := watch.LogOf(pod.Namespace, pod.Name, container.Name, container.State.Terminated == nil, logLinesRead, logBytesRead)
	state := e.see(q.Once(fmt.Sprint(pod.UID, container.RestartCount)))
	key := string(pod.UID) + container.Name
	if len(state.Objects) > 0 {
		log := string(state.Objects[0].Raw)
		if len(log) >= logBytesRead { // the cut may have split a secret, which would then not be masked
			log = log[:strings.LastIndexByte(log, '\n')+1]
		}
		e.logs[key] = e.lastLines(log)
	}
	if lines := e.logs[key]; lines != nil {
		return lines
	}
	return e.lastLines(explain.LastExit(container).Message)
}

func (e evidence) lastLines(output string) []string {
	if output = strings.TrimSpace(e.options.Redact(output)); output == "" {
		return nil
	}
	lines := strings.Split(output, "\n")
	return lines[max(len(lines)-logLinesShown, 0):]
}

// only returns the object of a query by name, or nil.
func only(state watch.State) *unstructured.Unstructured {
	if len(state.Objects) == 0 {
		return nil
	}
	return state.Objects[0].Unstructured()
}
