package explain

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/readywatch/pulumi-kubernetes/await/rules"
)

// missing says so if an object that is referred to does not exist.
func missing(c Cluster, resource schema.GroupVersionResource, kind, namespace, name string) []string {
	if name == "" {
		return nil
	}
	if obj, known := c.Get(resource, namespace, name); known && obj == nil {
		return []string{fmt.Sprintf("%s %q does not exist", kind, name)}
	}
	return nil
}

func unbound(claim *unstructured.Unstructured, c Cluster) []string {
	if causes := missing(c, StorageClasses, "StorageClass", "", rules.ClassOf(claim)); causes != nil {
		return causes
	}
	if causes := warningsAbout(claim, claim.GetCreationTimestamp().Time, c); causes != nil {
		return causes
	}
	if volume, _, _ := unstructured.NestedString(claim.Object, "spec", "volumeName"); volume == "" && rules.ClassOf(claim) == "" {
		return []string{"it has no StorageClass, and no PersistentVolume fits it; set storageClassName, or create a volume"}
	}
	return nil
}

// claimsOf names the claims that keep a pod from being scheduled, which the scheduler does not.
func claimsOf(pod *corev1.Pod, c Cluster) (causes []string) {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		name := volume.PersistentVolumeClaim.ClaimName
		claim, _ := c.Get(claims, pod.Namespace, name)
		if claim == nil || rules.Judge(rules.Snapshot{Object: claim}).State == rules.Ready {
			continue
		}
		if class := rules.ClassOf(claim); class != "" {
			if found, known := c.Get(StorageClasses, "", class); known && found != nil && rules.BindsOnUse(found) {
				continue // it is waiting for the pod
			}
		}
		causes = append(causes, rules.Join(append([]string{fmt.Sprintf("claim %q is unbound", name)}, unbound(claim, c)...)...))
	}
	return causes
}

func ingress(obj *unstructured.Unstructured, c Cluster) []string {
	ing, err := rules.As[networkingv1.Ingress](obj)
	if err != nil {
		return nil
	}
	backends := sets.New[string]()
	add := func(backend *networkingv1.IngressBackend) {
		if backend != nil && backend.Service != nil {
			backends.Insert(backend.Service.Name)
		}
	}
	add(ing.Spec.DefaultBackend)
	for _, rule := range ing.Spec.Rules {
		for _, path := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			add(&path.Backend)
		}
	}
	causes := missing(c, ingressClasses, "IngressClass", "", ptr.Deref(ing.Spec.IngressClassName, ""))
	for _, name := range sets.List(backends) {
		causes = append(causes, missing(c, Services, "backend Service", ing.Namespace, name)...)
	}
	return causes
}
