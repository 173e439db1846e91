package manifest

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const deviceGroup = "resource.k8s.io"

// podTemplates are the paths at which workloads describe their pods.
var podTemplates = map[schema.GroupKind][]string{
	podKind:                            {},
	{Kind: "ReplicationController"}:    {"spec", "template"},
	{Group: "apps", Kind: "DaemonSet"}: {"spec", "template"},
	replicaSetKind:                     {"spec", "template"},
	deploymentKind:                     {"spec", "template"},
	statefulSetKind:                    {"spec", "template"},
	jobKind:                            {"spec", "template"},
	cronJobKind:                        {"spec", "jobTemplate", "spec", "template"},
}

// workload is a sibling that runs pods.
type workload struct {
	*sibling
	pod *corev1.PodTemplateSpec
	// settings are the siblings among its ConfigMaps and Secrets; lacks are the others.
	settings []*sibling
	lacks    []identity
	// stateful says that its pods need a claim.
	stateful bool
}

func asWorkload(member *sibling) *workload {
	path, ok := podTemplates[member.kind]
	if !ok {
		return nil
	}
	return &workload{sibling: member, pod: read[corev1.PodTemplateSpec](member, path...)}
}

func (w *workload) account() string {
	return cmp.Or(w.pod.Spec.ServiceAccountName, w.pod.Spec.DeprecatedServiceAccount, "default")
}

func (w *workload) containers() []corev1.Container {
	return slices.Concat(w.pod.Spec.InitContainers, w.pod.Spec.Containers)
}

// followPodReferences makes a workload follow what its pods are admitted by, run as and mount.
func (in *inference) followPodReferences(w *workload) {
	in.followAdmission(w)
	in.follow(w.sibling, in.find(serviceAccountKind, w.namespace, w.account()))
	for _, subject := range []string{accountUser(w.namespace, w.account()), "system:serviceaccounts:" + w.namespace, "system:serviceaccounts"} {
		in.followAll(w.sibling, group{boundTo, subject})
	}
	for _, secret := range w.pod.Spec.ImagePullSecrets {
		in.follow(w.sibling, in.find(secretKind, w.namespace, secret.Name))
	}
	for _, container := range w.containers() {
		in.followEnvironment(w, &container)
	}
	for _, volume := range w.pod.Spec.Volumes {
		in.followVolume(w, &volume.VolumeSource)
	}
	if w.kind == statefulSetKind {
		for _, claim := range read[appsv1.StatefulSetSpec](w.sibling, "spec").VolumeClaimTemplates {
			w.stateful = true
			in.followStorage(w.sibling, &claim.Spec)
		}
	}
	for _, claim := range w.pod.Spec.ResourceClaims {
		for kind, name := range map[string]*string{"ResourceClaim": claim.ResourceClaimName, "ResourceClaimTemplate": claim.ResourceClaimTemplateName} {
			if name != nil {
				in.follow(w.sibling, in.find(schema.GroupKind{Group: deviceGroup, Kind: kind}, w.namespace, *name))
			}
		}
	}
}

func (in *inference) hasClusterRole(w *workload) bool {
	return len(in.groups[group{clusterBoundTo, accountUser(w.namespace, w.account())}]) > 0
}

// followDefinitions makes operators follow the CRDs, since some look for their kinds
// only at start. Many of both are left to their tiers: edges would multiply, and a
// chain would wait for one CRD at a time.
func (in *inference) followDefinitions(explicit graph) {
	operators := slices.DeleteFunc(slices.Clone(in.workloads), func(w *workload) bool { return !in.hasClusterRole(w) })
	if min(len(operators), len(in.crds)) > maxFanOut {
		return
	}
	for _, w := range operators {
		for _, crd := range in.crds {
			if len(explicit[crd.index]) == 0 { // what it depends on may need the operator
				in.follow(w.sibling, crd)
			}
		}
	}
}

// followAdmission covers what is read once, when a pod is created.
func (in *inference) followAdmission(w *workload) {
	in.followAll(w.sibling, group{limitsOf, w.namespace})
	if class := w.pod.Spec.PriorityClassName; class != "" {
		in.follow(w.sibling, in.findGlobal(priorityClassKind, class))
	} else {
		in.followAll(w.sibling, group{defaultClass, priorityClassKind.Kind})
	}
	if class := w.pod.Spec.RuntimeClassName; class != nil {
		in.follow(w.sibling, in.findGlobal(schema.GroupKind{Group: "node.k8s.io", Kind: "RuntimeClass"}, *class))
	}
}

func (in *inference) followEnvironment(w *workload, container *corev1.Container) {
	for _, source := range container.EnvFrom {
		if source.ConfigMapRef != nil {
			in.followSetting(w, configMapKind, source.ConfigMapRef.Name)
		}
		if source.SecretRef != nil {
			in.followSetting(w, secretKind, source.SecretRef.Name)
		}
	}
	for _, variable := range container.Env {
		switch source := variable.ValueFrom; {
		case source == nil:
		case source.ConfigMapKeyRef != nil:
			in.followSetting(w, configMapKind, source.ConfigMapKeyRef.Name)
		case source.SecretKeyRef != nil:
			in.followSetting(w, secretKind, source.SecretKeyRef.Name)
		}
	}
}

func (in *inference) followVolume(w *workload, volume *corev1.VolumeSource) {
	switch {
	case volume.ConfigMap != nil:
		in.followSetting(w, configMapKind, volume.ConfigMap.Name)
	case volume.Secret != nil:
		in.followSetting(w, secretKind, volume.Secret.SecretName)
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			if source.ConfigMap != nil {
				in.followSetting(w, configMapKind, source.ConfigMap.Name)
			}
			if source.Secret != nil {
				in.followSetting(w, secretKind, source.Secret.Name)
			}
		}
	case volume.CSI != nil:
		in.follow(w.sibling, in.findGlobal(schema.GroupKind{Group: storageGroup, Kind: "CSIDriver"}, volume.CSI.Driver))
		if secret := volume.CSI.NodePublishSecretRef; secret != nil {
			in.followSetting(w, secretKind, secret.Name)
		}
	case volume.PersistentVolumeClaim != nil:
		w.stateful = true
		in.follow(w.sibling, in.find(claimKind, w.namespace, volume.PersistentVolumeClaim.ClaimName))
	case volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil:
		w.stateful = true
		in.followStorage(w.sibling, &volume.Ephemeral.VolumeClaimTemplate.Spec)
	}
}

func (in *inference) followSetting(w *workload, kind schema.GroupKind, name string) {
	if setting := in.find(kind, w.namespace, name); setting != nil {
		in.follow(w.sibling, setting)
		w.settings = append(w.settings, setting)
	} else if name != "kube-root-ca.crt" { // every namespace has that one
		w.lacks = append(w.lacks, identity{kind, w.namespace, name})
	}
}
