package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/readywatch/pulumi-kubernetes/await/rules"
)

// mostGroups keeps a message readable when pods fail in many ways.
const mostGroups = 5

// group is the pods that share a symptom, which is the first one's.
type group struct {
	symptom

	first *corev1.Pod
	count int
}

// Pods explains what is wrong with pods, once for each set that fails alike.
func Pods(pods []*corev1.Pod, c Cluster) []string {
	// The oldest speaks for its group, so that the message stays put as pods are added.
	pods = slices.SortedFunc(slices.Values(pods), func(a, b *corev1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	var groups []*group
	byKey := map[string]*group{}
	for _, pod := range pods {
		if !unready(pod) || pod.DeletionTimestamp != nil {
			continue
		}
		found := symptomsOf(pod)
		if len(found) == 0 {
			found = []symptom{{key: stage(pod)}}
		}
		for _, s := range found {
			if byKey[s.key] == nil {
				byKey[s.key] = &group{symptom: s, first: pod}
				groups = append(groups, byKey[s.key])
			}
			byKey[s.key].count++
		}
	}
	var causes []string
	for _, g := range groups[:min(len(groups), mostGroups)] {
		causes = append(causes, g.causes(c)...)
	}
	return causes
}

func unready(pod *corev1.Pod) bool {
	return pod.Status.Phase != corev1.PodSucceeded && !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// stage groups pods whose status shows nothing wrong by how far they have come.
func stage(pod *corev1.Pod) string {
	return fmt.Sprint(pod.Status.Phase, pod.Spec.NodeName != "")
}

func (g *group) causes(c Cluster) []string {
	text := g.text
	if text == "" {
		if text = complaint(g.first, c); text == "" {
			return nil
		}
	}
	who := "pod " + g.first.Name
	if g.count > 1 {
		who = fmt.Sprintf("%d pods, such as %s", g.count, g.first.Name)
	}
	if g.container != "" {
		who = g.container + " of " + who
	}
	// The reason leads, since a terminal cuts the status line at its edge.
	lines := []string{text + " [" + who + "]"}
	if g.exited != nil {
		for _, line := range c.Output(g.first, *g.exited) {
			lines = append(lines, "  | "+line)
		}
	}
	causes := []string{strings.Join(lines, "\n")}
	if g.key == corev1.PodReasonUnschedulable {
		causes = append(causes, claimsOf(g.first, c)...)
	}
	return causes
}

// complaint returns what the kubelet says of a pod only in Events: mounts, sandboxes and probes.
func complaint(pod *corev1.Pod, c Cluster) string {
	if pod.Spec.NodeName == "" {
		return ""
	}
	started := slices.ContainsFunc(statuses(pod), func(s corev1.ContainerStatus) bool { return s.State.Waiting == nil })
	event := latest(c.Warnings(pod.Namespace, pod.UID), func(e *corev1.Event) bool {
		switch e.Reason {
		case "FailedMount", "FailedAttachVolume", "FailedMapVolume", "FailedCreatePodSandBox", "NetworkNotReady":
			return !started
		case "Unhealthy": // a startup probe is meant to fail at first
			return !strings.HasPrefix(e.Message, "Startup") || e.Count >= 3
		}
		return false
	})
	if event == nil {
		return ""
	}
	return rules.Join(event.Reason, event.Message)
}

func statuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}
