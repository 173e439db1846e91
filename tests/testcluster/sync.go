package testcluster

import (
	"context"
	"fmt"
	"hash/crc32"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
)

// sandbox is what the node remembers of a pod that it has taken on.
type sandbox struct {
	uid     types.UID
	created time.Time
	ip      string
}

// warning is an Event about a pod, or about the container at fieldPath.
type warning struct{ reason, message, fieldPath string }

func (n *Node) cachedPod(name cache.ObjectName) (*corev1.Pod, bool) {
	object, _, _ := n.pods.GetByKey(name.String()) // a local store does not fail
	pod, ok := object.(*corev1.Pod)
	return pod, ok
}

// sync takes a pod one step towards its fate. Each write brings the pod back here.
func (n *Node) sync(ctx context.Context, name cache.ObjectName) error {
	pod, ok := n.cachedPod(name)
	switch {
	case !ok:
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.sandboxes, name)
		return nil
	case pod.DeletionTimestamp != nil:
		return n.terminate(ctx, pod)
	case pod.Spec.NodeName == "":
		return n.schedule(ctx, pod)
	case pod.Spec.NodeName != NodeName || ended(pod):
		return nil
	default:
		return n.run(ctx, pod)
	}
}

func ended(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func (n *Node) run(ctx context.Context, pod *corev1.Pod) error {
	lacks, err := n.findLacks(ctx, pod)
	if err != nil {
		return err
	}
	k := kubelet{pod: pod, sandbox: n.sandbox(pod), lacks: lacks, fate: n.fate, now: time.Now()}
	status := k.status()
	if k.changesIn > 0 {
		n.queue.AddAfter(cache.MetaObjectToName(pod), k.changesIn)
	}
	return n.report(ctx, pod, status, "kubelet", k.warnings...)
}

func (n *Node) sandbox(pod *corev1.Pod) sandbox {
	n.mu.Lock()
	defer n.mu.Unlock()
	name := cache.MetaObjectToName(pod)
	if n.sandboxes[name].uid != pod.UID {
		n.addresses++
		// Endpoints may not be on loopback, so use 198.18.0.0/15, which is reserved for testing.
		ip := netip.AddrFrom4([4]byte{198, 18 + byte(n.addresses>>16&1), byte(n.addresses >> 8), byte(n.addresses)})
		n.sandboxes[name] = sandbox{uid: pod.UID, created: time.Now(), ip: ip.String()}
	}
	return n.sandboxes[name]
}

func (n *Node) terminate(ctx context.Context, pod *corev1.Pod) error {
	if len(pod.Finalizers) > 0 && !ended(pod) { // the Job controller keeps its pods until they have ended
		status := pod.Status.DeepCopy()
		status.Phase = corev1.PodFailed
		setCondition(status, corev1.PodReady, "PodFailed", "")
		return n.report(ctx, pod, *status, "kubelet")
	}
	if grace := pod.DeletionGracePeriodSeconds; grace != nil && *grace == 0 {
		return nil
	}
	options := metav1.NewDeleteOptions(0)
	options.Preconditions = metav1.NewUIDPreconditions(string(pod.UID))
	return n.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *options)
}

// report writes the warnings first, so that whoever sees the status finds them.
func (n *Node) report(ctx context.Context, pod *corev1.Pod, status corev1.PodStatus, source string, warnings ...warning) error {
	for _, w := range warnings {
		_, err := n.client.CoreV1().Events(pod.Namespace).Create(ctx, w.event(pod, source), metav1.CreateOptions{})
		if err != nil && !apierrors.IsAlreadyExists(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			return err
		}
	}
	if equality.Semantic.DeepEqual(pod.Status, status) {
		return nil
	}
	updated := *pod
	updated.Status = status
	_, err := n.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, &updated, metav1.UpdateOptions{})
	return err
}

// event is named after its contents, so that each is written once.
func (w warning) event(pod *corev1.Pod, source string) *corev1.Event {
	now := metav1.Now()
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%s.%x", pod.UID, crc32.ChecksumIEEE(fmt.Append(nil, w)))},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, FieldPath: w.fieldPath,
		},
		Type: corev1.EventTypeWarning, Reason: w.reason, Message: w.message,
		Source: corev1.EventSource{Component: source}, ReportingController: source,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
}

// setCondition makes a condition true, or false if there is a reason.
func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, reason, message string) {
	next := corev1.PodCondition{
		Type: kind, Status: corev1.ConditionTrue, Reason: reason, Message: message, LastTransitionTime: metav1.Now(),
	}
	if reason != "" {
		next.Status = corev1.ConditionFalse
	}
	for i, old := range status.Conditions {
		if old.Type == kind {
			if old.Status == next.Status {
				next.LastTransitionTime = old.LastTransitionTime
			}
			status.Conditions[i] = next
			return
		}
	}
	status.Conditions = append(status.Conditions, next)
}
