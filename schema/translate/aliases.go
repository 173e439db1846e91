package translate

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// retired lists the API versions that no supported cluster serves, of kinds
// that live on. They get no resource, but a stack may still have them in state.
var retired = map[string][]string{
	"admissionregistration.k8s.io/v1beta1":  {"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"},
	"apiextensions.k8s.io/v1beta1":          {"CustomResourceDefinition"},
	"apiregistration.k8s.io/v1beta1":        {"APIService"},
	"apps/v1beta1":                          {"ControllerRevision", "Deployment", "StatefulSet"},
	"apps/v1beta2":                          {"ControllerRevision", "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"},
	"autoscaling/v2beta1":                   {"HorizontalPodAutoscaler"},
	"autoscaling/v2beta2":                   {"HorizontalPodAutoscaler"},
	"batch/v1beta1":                         {"CronJob"},
	"batch/v2alpha1":                        {"CronJob"},
	"certificates.k8s.io/v1beta1":           {"CertificateSigningRequest"},
	"coordination.k8s.io/v1beta1":           {"Lease"},
	"discovery.k8s.io/v1beta1":              {"EndpointSlice"},
	"events.k8s.io/v1beta1":                 {"Event"},
	"extensions/v1beta1":                    {"DaemonSet", "Deployment", "Ingress", "NetworkPolicy", "ReplicaSet"},
	"flowcontrol.apiserver.k8s.io/v1alpha1": {"FlowSchema", "PriorityLevelConfiguration"},
	"flowcontrol.apiserver.k8s.io/v1beta1":  {"FlowSchema", "PriorityLevelConfiguration"},
	"flowcontrol.apiserver.k8s.io/v1beta2":  {"FlowSchema", "PriorityLevelConfiguration"},
	"networking.k8s.io/v1beta1":             {"Ingress", "IngressClass"},
	"node.k8s.io/v1alpha1":                  {"RuntimeClass"},
	"node.k8s.io/v1beta1":                   {"RuntimeClass"},
	"policy/v1beta1":                        {"PodDisruptionBudget"},
	"rbac.authorization.k8s.io/v1alpha1":    {"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"},
	"rbac.authorization.k8s.io/v1beta1":     {"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"},
	"resource.k8s.io/v1alpha1":              {"ResourceClaim", "ResourceClaimTemplate", "ResourceClass"},
	"scheduling.k8s.io/v1alpha1":            {"PriorityClass"},
	"scheduling.k8s.io/v1beta1":             {"PriorityClass"},
	"storage.k8s.io/v1alpha1":               {"CSIStorageCapacity", "VolumeAttachment"},
	"storage.k8s.io/v1beta1":                {"CSIDriver", "CSINode", "CSIStorageCapacity", "StorageClass", "VolumeAttachment"},
}

func (a *API) retiredVersions(kind string) []schema.GroupVersionKind {
	if a.custom {
		return nil
	}
	var found []schema.GroupVersionKind
	for apiVersion, kinds := range retired {
		if slices.Contains(kinds, kind) {
			found = append(found, schema.FromAPIVersionAndKind(apiVersion, kind))
		}
	}
	return found
}

// aliases names a kind's other API versions, so that moving between them keeps
// the object. Built-in kinds have moved between groups too, so only their names must match.
func (a *API) aliases(gvk schema.GroupVersionKind) []Alias {
	versions := a.retiredVersions(gvk.Kind)
	for other := range a.endpoints {
		if other.Kind == gvk.Kind && (!a.custom || other.Group == gvk.Group) {
			versions = append(versions, other)
		}
	}
	var tokens []string
	for _, other := range versions {
		if other != gvk {
			tokens = append(tokens, a.token(other))
		}
		if other.Group == "apiregistration.k8s.io" { // early SDKs left the domain out
			tokens = append(tokens, strings.Replace(a.token(other), ".k8s.io", "", 1))
		}
	}
	slices.Sort(tokens)
	var aliases []Alias
	for _, t := range tokens {
		aliases = append(aliases, Alias{t})
	}
	return aliases
}
