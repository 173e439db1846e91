package manifest

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The purposes of groups, with their keys.
const (
	boundTo         = "role bindings"         // user or group
	clusterBoundTo  = "cluster role bindings" // user
	limitsOf        = "limits"                // namespace
	defaultClass    = "default classes"       // kind
	volumesOfClass  = "free volumes"          // class
	volumesForClaim = "reserved volumes"      // claim
)

// enrol puts a sibling in the groups that others look for.
func (in *inference) enrol(member *sibling) {
	switch member.kind {
	case roleBindingKind, clusterRoleBindingKind:
		for _, subject := range read[rbacv1.RoleBinding](member).Subjects {
			in.enrolBinding(member, subject)
		}
	case limitRangeKind, quotaKind:
		in.join(member, limitsOf, member.namespace)
	case priorityClassKind:
		if isDefault, _ := member.object.Object["globalDefault"].(bool); isDefault {
			in.join(member, defaultClass, member.kind.Kind)
		}
	case storageClassKind:
		if member.annotation("storageclass.kubernetes.io/is-default-class") == "true" {
			in.join(member, defaultClass, member.kind.Kind)
		}
	case volumeKind:
		if claim := member.text("spec", "claimRef", "name"); claim != "" {
			in.join(member, volumesForClaim, member.text("spec", "claimRef", "namespace")+"/"+claim)
		} else {
			in.join(member, volumesOfClass, member.text("spec", "storageClassName"))
		}
	}
	if w := asWorkload(member); w != nil {
		in.workloads = append(in.workloads, w)
	}
}

func (in *inference) enrolBinding(binding *sibling, subject rbacv1.Subject) {
	name := subject.Name
	if subject.Kind == rbacv1.ServiceAccountKind {
		name = accountUser(cmp.Or(subject.Namespace, binding.namespace), name)
	}
	in.join(binding, boundTo, name)
	if binding.kind == clusterRoleBindingKind {
		in.join(binding, clusterBoundTo, name)
	}
}

// accountUser is the name by which RBAC knows a ServiceAccount.
func accountUser(namespace, name string) string {
	return "system:serviceaccount:" + namespace + ":" + name
}

// followReferences adds the edges of everything but pods.
func (in *inference) followReferences(member *sibling) {
	switch member.kind {
	case roleBindingKind, clusterRoleBindingKind:
		// Only those who may bind any role can bind one that does not exist.
		if name := member.text("roleRef", "name"); member.text("roleRef", "kind") == roleKind.Kind {
			in.follow(member, in.find(roleKind, member.namespace, name))
		} else {
			in.follow(member, in.findGlobal(clusterRoleKind, name))
		}
	case serviceAccountKind:
		for _, secret := range read[corev1.ServiceAccount](member).ImagePullSecrets {
			in.follow(member, in.find(secretKind, member.namespace, secret.Name))
		}
	case secretKind:
		// A token without its account is deleted.
		in.follow(member, in.find(serviceAccountKind, member.namespace, member.annotation(corev1.ServiceAccountNameKey)))
	case claimKind:
		in.followStorage(member, read[corev1.PersistentVolumeClaimSpec](member, "spec"))
	}
	if policy, ok := strings.CutSuffix(member.kind.Kind, "Binding"); ok && member.kind.Group == admissionGroup {
		in.follow(member, in.findGlobal(schema.GroupKind{Group: admissionGroup, Kind: policy}, member.text("spec", "policyName")))
	}
	in.follow(member, in.servingAPI(member))
}

// followStorage makes a claim, or a workload that makes claims, follow its class and
// every volume that it may bind: a volume cannot be deleted before its claim.
func (in *inference) followStorage(member *sibling, claim *corev1.PersistentVolumeClaimSpec) {
	classes := []string{""}
	if claim.StorageClassName != nil {
		classes[0] = *claim.StorageClassName
	} else if defaults := in.groups[group{defaultClass, storageClassKind.Kind}]; len(defaults) > 0 {
		classes = append(classes, defaults[0].name)
	}
	reserved := group{volumesForClaim, member.path()}
	in.followAll(member, reserved)
	in.follow(member, in.findGlobal(volumeKind, claim.VolumeName))
	for _, class := range classes {
		in.follow(member, in.findGlobal(storageClassKind, class))
		if claim.VolumeName == "" && len(in.groups[reserved]) == 0 {
			in.followAll(member, group{volumesOfClass, class})
		}
	}
}

// servingAPI returns the APIService through which an object is written, or nil.
func (in *inference) servingAPI(member *sibling) *sibling {
	api := in.findGlobal(apiServiceKind, member.object.GroupVersionKind().Version+"."+member.kind.Group)
	if api == nil || api.text("spec", "service", "name") == "" {
		return nil
	}
	return api
}
