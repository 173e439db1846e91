package manifest

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	admissionGroup = "admissionregistration.k8s.io"
	rbacGroup      = "rbac.authorization.k8s.io"
	storageGroup   = "storage.k8s.io"
)

var (
	apiServiceKind         = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}
	claimKind              = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	clusterRoleKind        = schema.GroupKind{Group: rbacGroup, Kind: "ClusterRole"}
	clusterRoleBindingKind = schema.GroupKind{Group: rbacGroup, Kind: "ClusterRoleBinding"}
	configMapKind          = schema.GroupKind{Kind: "ConfigMap"}
	crdKind                = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	cronJobKind            = schema.GroupKind{Group: "batch", Kind: "CronJob"}
	deploymentKind         = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	jobKind                = schema.GroupKind{Group: "batch", Kind: "Job"}
	limitRangeKind         = schema.GroupKind{Kind: "LimitRange"}
	mutatingWebhookKind    = schema.GroupKind{Group: admissionGroup, Kind: "MutatingWebhookConfiguration"}
	namespaceKind          = schema.GroupKind{Kind: "Namespace"}
	podKind                = schema.GroupKind{Kind: "Pod"}
	priorityClassKind      = schema.GroupKind{Group: "scheduling.k8s.io", Kind: "PriorityClass"}
	quotaKind              = schema.GroupKind{Kind: "ResourceQuota"}
	replicaSetKind         = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	roleKind               = schema.GroupKind{Group: rbacGroup, Kind: "Role"}
	roleBindingKind        = schema.GroupKind{Group: rbacGroup, Kind: "RoleBinding"}
	secretKind             = schema.GroupKind{Kind: "Secret"}
	serviceKind            = schema.GroupKind{Kind: "Service"}
	serviceAccountKind     = schema.GroupKind{Kind: "ServiceAccount"}
	statefulSetKind        = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	storageClassKind       = schema.GroupKind{Group: storageGroup, Kind: "StorageClass"}
	validatingWebhookKind  = schema.GroupKind{Group: admissionGroup, Kind: "ValidatingWebhookConfiguration"}
	volumeKind             = schema.GroupKind{Kind: "PersistentVolume"}
)

// leadingKinds start each layer of a component's resources output. Programs index
// into that output, so the order, which is that of Kubernetes' cli-utils, is fixed.
var leadingKinds = []schema.GroupKind{
	namespaceKind, quotaKind, storageClassKind, crdKind, mutatingWebhookKind, serviceAccountKind,
	{Group: "extensions", Kind: "PodSecurityPolicy"}, {Group: "policy", Kind: "PodSecurityPolicy"},
	roleKind, clusterRoleKind, roleBindingKind, clusterRoleBindingKind,
	configMapKind, secretKind, serviceKind, limitRangeKind, priorityClassKind,
	{Group: "extensions", Kind: "Deployment"}, deploymentKind, statefulSetKind, cronJobKind,
	{Group: "policy", Kind: "PodDisruptionBudget"},
}

func kindRank(kind schema.GroupKind) int {
	if i := slices.Index(leadingKinds, kind); i >= 0 {
		return i
	}
	if kind == validatingWebhookKind {
		return len(leadingKinds) + 1
	}
	return len(leadingKinds)
}

// identity tells objects apart. The API version is no part of it.
type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func identify(obj *unstructured.Unstructured) identity {
	return identity{obj.GroupVersionKind().GroupKind(), obj.GetNamespace(), obj.GetName()}
}

func (id identity) path() string {
	if id.namespace == "" {
		return id.name
	}
	return id.namespace + "/" + id.name
}

func (id identity) String() string { return id.kind.Kind + " " + id.path() }

// sibling is one of a component's objects, and a vertex of its graphs.
type sibling struct {
	identity
	index  int
	object *unstructured.Unstructured
	// backends are the workloads that a Service selects.
	backends []*workload
}

func (s *sibling) text(path ...string) string { return text(s.object.Object, path...) }

func (s *sibling) annotation(key string) string { return s.text("metadata", "annotations", key) }

// read converts a part of an object to its type, as far as it fits. What does not
// fit is for the API server to report.
func read[T any](s *sibling, path ...string) *T {
	typed := new(T)
	value, _, _ := unstructured.NestedFieldNoCopy(s.object.Object, path...)
	if fields, ok := value.(map[string]any); ok {
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, typed)
	}
	return typed
}

// siblings are a component's objects without duplicates, by kind, namespace and name.
type siblings struct {
	all    []*sibling
	byID   map[identity]*sibling
	byName map[identity]*sibling // without the namespace
	crds   map[schema.GroupKind]*sibling
}

func newSiblings(objs []*unstructured.Unstructured) *siblings {
	set := &siblings{byID: map[identity]*sibling{}, byName: map[identity]*sibling{}, crds: map[schema.GroupKind]*sibling{}}
	for _, obj := range slices.Backward(objs) {
		if id := identify(obj); set.byID[id] == nil {
			set.byID[id] = &sibling{identity: id, object: obj}
			set.all = append(set.all, set.byID[id])
		}
	}
	slices.SortFunc(set.all, func(a, b *sibling) int {
		if a.kind == b.kind {
			return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
		}
		return cmp.Or(kindRank(a.kind)-kindRank(b.kind), cmp.Compare(a.kind.Group, b.kind.Group), cmp.Compare(a.kind.Kind, b.kind.Kind))
	})
	for i, member := range set.all {
		member.index = i
		set.byName[identity{kind: member.kind, name: member.name}] = member
		if kind, ok := definedKind(member.object); ok {
			set.crds[kind] = member
		}
	}
	return set
}

// find returns a sibling, or nil.
func (set *siblings) find(kind schema.GroupKind, namespace, name string) *sibling {
	return set.byID[identity{kind, namespace, name}]
}

// findGlobal is find for a cluster-scoped kind. Charts often give those a
// namespace, which the server ignores.
func (set *siblings) findGlobal(kind schema.GroupKind, name string) *sibling {
	return set.byName[identity{kind: kind, name: name}]
}

// definedKind returns the kind that a CRD defines.
func definedKind(obj *unstructured.Unstructured) (schema.GroupKind, bool) {
	if obj.GroupVersionKind().GroupKind() != crdKind {
		return schema.GroupKind{}, false
	}
	return schema.GroupKind{Group: text(obj.Object, "spec", "group"), Kind: text(obj.Object, "spec", "names", "kind")}, true
}
