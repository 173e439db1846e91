package await

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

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
		found := watch.Decode[discoveryv1.EndpointSlice](state.Objects)
		r.starting = slices.ContainsFunc(found, func(slice *discoveryv1.EndpointSlice) bool { return len(slice.Endpoints) > 0 })
		return rules.ReadyEndpoints(svc.GetUID(), found), state
	}
	// Slices have generated names, but the older Endpoints object can be had with get alone.
	state = r.see(watch.Named(legacyEndpoints, svc.GetNamespace(), svc.GetName()).Polled())
	if state.Synced {
		r.denied = watch.EndpointSlices.Resource
	}
	r.starting = false
	for _, endpoints := range watch.Decode[corev1.Endpoints](state.Objects) { //nolint:staticcheck // Deprecated, and still served.
		for _, subset := range endpoints.Subsets {
			r.starting = r.starting || len(subset.NotReadyAddresses) > 0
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
		state := r.see(watch.Named(watch.Pods, svc.GetNamespace(), name).Polled())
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
