package await

import (
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/readywatch/pulumi-kubernetes/await/explain"
	"github.com/readywatch/pulumi-kubernetes/await/rules"
	"github.com/readywatch/pulumi-kubernetes/await/watch"
)

const (
	// sampleSize bounds reads of pods that may be the neighbours'.
	sampleSize = 20
	unfinished = "status.phase!=Succeeded,status.phase!=Failed"
	earlyStart = "Resources that depend on it may start early."
)

var legacyEndpoints = corev1.SchemeGroupVersion.WithResource("endpoints")

func selectorOf(service *unstructured.Unstructured) labels.Set {
	selector, _, _ := unstructured.NestedStringMap(service.Object, "spec", "selector")
	return selector
}

// service waits for a ready endpoint, while something can provide one.
func (r *readiness) service(svc *unstructured.Unstructured, unready rules.Verdict) rules.Verdict {
	pods, state := r.readyEndpoints(svc)
	switch {
	case forbidden(state):
		return passWith("its endpoints may not be read, so they were not awaited; grant list and watch on endpointslices. " + earlyStart)
	case !state.Synced:
		if state.Err != nil {
			unready.Message = "cannot read its endpoints: " + state.Err.Error()
		}
		return unready
	case r.anySelected(svc, pods):
		return rules.Verdict{State: rules.Ready}
	}
	return r.whileBacked(svc, unready)
}

func (r *readiness) readyEndpoints(svc *unstructured.Unstructured) (pods []string, _ watch.State) {
	state := r.see(watch.EndpointsOf(svc.GetNamespace(), svc.GetName()))
	if state.Denied {
		r.denied = watch.EndpointSlices.Resource
	}
	if !forbidden(state) {
		return rules.ReadyEndpoints(svc.GetUID(), watch.Decode[discoveryv1.EndpointSlice](state.Objects)), state
	}
	// Slices have generated names, but the older Endpoints object can be had with get alone.
	state = r.see(watch.Named(legacyEndpoints, svc.GetNamespace(), svc.GetName()).Polled())
	if state.Synced {
		r.denied = watch.EndpointSlices.Resource
	}
	for _, endpoints := range watch.Decode[corev1.Endpoints](state.Objects) { //nolint:staticcheck // Deprecated, and still served.
		for _, subset := range endpoints.Subsets {
			for _, address := range subset.Addresses {
				pods = append(pods, rules.PodName(address.TargetRef))
			}
		}
	}
	return pods, state
}

// anySelected reports whether a ready endpoint is one that the Service selects
// now. It has no generation, so those that were there at first sight may be left
// from an earlier selector, and one of them is looked at to find out.
func (r *readiness) anySelected(svc *unstructured.Unstructured, pods []string) bool {
	if r.inherited == nil {
		r.inherited = map[string]bool{}
		for _, name := range pods {
			r.inherited[name] = name != ""
		}
	}
	if slices.ContainsFunc(pods, func(name string) bool { return !r.inherited[name] }) {
		return true
	}
	slices.Sort(pods)
	for _, name := range pods[:min(len(pods), sampleSize)] {
		state := r.see(watch.Named(watch.Pods, svc.GetNamespace(), name).Once(""))
		if !state.Synced {
			return forbidden(state)
		}
		if len(state.Objects) > 0 && selects(selectorOf(svc), state.Objects[0].Labels) {
			return true
		}
	}
	return false
}

// apiService waits on the same terms as the Service that it forwards to.
func (r *readiness) apiService(obj *unstructured.Unstructured, unready rules.Verdict) rules.Verdict {
	namespace, name := rules.ServiceOf(obj)
	state := r.see(watch.Named(explain.Services, namespace, name).Polled())
	switch svc := only(state); {
	case svc != nil && len(selectorOf(svc)) > 0:
		return r.whileBacked(svc, unready)
	case svc == nil && state.Synced && r.backlogQuiet():
		return passWith(fmt.Sprintf("its Service %s/%s does not exist, so it was not awaited. %s", namespace, name, earlyStart))
	}
	return unready
}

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
	return unknown(pods) || unknown(sets) || len(pods.Objects) == sampleSize ||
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
	return clause, sample.Synced || sample.Err != nil
}
