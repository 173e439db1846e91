package rules

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

func service(svc *corev1.Service, _ Snapshot) Verdict {
	switch {
	case svc.Spec.Type == corev1.ServiceTypeLoadBalancer && len(svc.Status.LoadBalancer.Ingress) == 0:
		return waiting("no load balancer address yet")
	case svc.Spec.Type == corev1.ServiceTypeExternalName, svc.Spec.ClusterIP == corev1.ClusterIPNone, len(svc.Spec.Selector) == 0:
		return ready("")
	}
	return waiting("no ready endpoint yet").needs(Endpoint)
}

// ReadyEndpoints returns the pods behind a Service's ready endpoints; the name
// is empty for one that is not a pod. Slices that an earlier Service of the same
// name left behind do not count.
func ReadyEndpoints(service types.UID, slices []*discoveryv1.EndpointSlice) (pods []string) {
	for _, slice := range slices {
		if owner := metav1.GetControllerOfNoCopy(slice); owner != nil && owner.Kind == "Service" && owner.UID != service {
			continue
		}
		for _, endpoint := range slice.Endpoints {
			if ptr.Deref(endpoint.Conditions.Ready, true) && !ptr.Deref(endpoint.Conditions.Terminating, false) {
				pods = append(pods, PodName(endpoint.TargetRef))
			}
		}
	}
	return pods
}

// PodName returns the name of the pod that an endpoint refers to, if it does.
func PodName(target *corev1.ObjectReference) string {
	if target == nil || target.Kind != "Pod" {
		return ""
	}
	return target.Name
}
