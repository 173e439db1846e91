package await

import (
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/readywatch/pulumi-kubernetes/await/rules"
	"github.com/readywatch/pulumi-kubernetes/await/watch"
)

// whileBacked returns unready for as long as something can back svc, or may be about to.
func (r *readiness) whileBacked(svc *unstructured.Unstructured, unready rules.Verdict) rules.Verdict {
	namespace, selector := svc.GetNamespace(), selectorOf(svc)
	own := r.workloads.behind(namespace, selector)
	r.backerAwaited = own.awaited
	switch {
	case own.live != "":
		r.wakeAt(time.Now().Add(time.Second)) // in case it fails
		unready.Message += ", from " + own.live
		return unready
	case own.failed != "":
		return passWith(fmt.Sprintf("no endpoint is ready, because %s failed", own.failed))
	case !r.backlogQuiet() || r.mayBeBacked(namespace, selector):
		return unready
	case r.workloads.expected(r.req.Group, namespace, selector):
		return rules.Verdict{State: rules.Ready}
	}
	miss, known := r.nearestMiss(namespace, selector)
	if !known {
		return unready
	}
	return passWith(fmt.Sprintf("no pod or workload matches the selector %s yet, so its endpoints were not awaited%s. %s", selector, miss, earlyStart))
}

// backlogQuiet reports whether the caller has had its chance to write what the object needs.
func (r *readiness) backlogQuiet() bool {
	quiet := later(r.started, r.options.Backlog.LastArrival()).Add(r.options.BacklogQuiet)
	return r.reached(r.started.Add(r.options.BacklogLimit)) || r.reached(quiet)
}

// mayBeBacked looks in the cluster for a live pod, or a ReplicaSet that wants one.
func (r *readiness) mayBeBacked(namespace string, selector labels.Set) bool {
	pods := r.see(watch.Matching(watch.Pods, namespace, selector.String(), unfinished).Sample(sampleSize))
	sets := r.see(watch.Matching(replicaSets, namespace, selector.String(), "").Polled())
	unknown := func(state watch.State) bool { return !state.Synced && !forbidden(state) }
	return unknown(pods) || unknown(sets) || len(pods.Objects) == sampleSize || forbidden(pods) && r.starting ||
		slices.ContainsFunc(watch.Decode[corev1.Pod](pods.Objects), live) ||
		slices.ContainsFunc(watch.Decode[appsv1.ReplicaSet](sets.Objects), func(set *appsv1.ReplicaSet) bool {
			return set.DeletionTimestamp == nil && ptr.Deref(set.Spec.Replicas, 1) > 0 && selects(selector, set.Spec.Template.Labels)
		})
}

func live(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

// nearestMiss describes what the selector comes closest to matching, among the
// caller's workloads and a sample of the pods that have one of its keys.
func (r *readiness) nearestMiss(namespace string, selector labels.Set) (clause string, known bool) {
	key := slices.Min(slices.Collect(maps.Keys(selector)))
	sample := r.see(watch.Matching(watch.Pods, namespace, key, unfinished).Sample(sampleSize))
	candidates := r.workloads.all()
	for _, pod := range sample.Objects {
		if !selects(selector, pod.Labels) {
			candidates = append(candidates, workload{id: id{"pod", namespace, pod.Name}, labels: pod.Labels})
		}
	}
	if miss := nearest(candidates, namespace, selector); miss != "" {
		clause = "; the nearest is " + miss
	}
	if forbidden(sample) {
		clause += "; pods may not be listed, so some may have been overlooked"
	}
	return clause, sample.Synced || sample.Err != nil
}
