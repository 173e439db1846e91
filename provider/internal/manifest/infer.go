package manifest

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// maxFanOut is the most edges that one object gets to the members of a group.
const maxFanOut = 8

// inference finds what must, and what had better, come before each sibling.
//
// An edge holds its object back at any parallelism, so a wrong one can hang an
// update that would have worked. Edges therefore come from references alone, and
// never lead to something that may itself be waiting for a workload. Guesses are
// hints, which only shape the order of registration.
type inference struct {
	*siblings
	edges     graph
	hints     graph // has further vertices, which stand for sets of siblings
	tiers     []int
	groups    map[group][]*sibling
	chained   map[group]bool
	workloads []*workload
}

// group names siblings that are needed together.
type group struct{ purpose, key string }

// infer returns the order-only edges, and the order of registration.
func (set *siblings) infer(explicit graph) (after graph, order []int) {
	n := len(set.all)
	in := &inference{
		siblings: set, edges: make(graph, n), hints: make(graph, n), tiers: make([]int, n),
		groups: map[group][]*sibling{}, chained: map[group]bool{},
	}
	for _, member := range set.all {
		in.enrol(member)
	}
	for _, member := range set.all {
		in.tiers[member.index] = in.tierOf(member)
		in.followReferences(member)
	}
	for _, w := range in.workloads {
		in.followPodReferences(w)
	}
	services := newBackends(in)
	in.placeWorkloads(services)
	in.hintAtMentions(services)
	in.hintAtCustomReferences()

	after = withoutCycles(in.edges, explicit)
	binding := explicit.union(after)
	return after, in.hints.union(binding).refine(binding.sorted(in.tiers))
}

// withoutCycles drops the inferred edges that are on a cycle, or are explicit already.
func withoutCycles(inferred, explicit graph) graph {
	inferred.tidy()
	component, _ := explicit.union(inferred).components()
	for vertex, edges := range inferred {
		inferred[vertex] = slices.DeleteFunc(edges, func(earlier int) bool {
			_, repeated := slices.BinarySearch(explicit[vertex], earlier)
			return repeated || component[earlier] == component[vertex]
		})
	}
	return inferred
}

// follow adds an edge, if there is a sibling to follow. What a user waits for may
// be the follower's own doing, so that is only a hint.
func (in *inference) follow(from, to *sibling) {
	if to != nil && hasWaitFor(to) {
		in.hints.link(from, to)
	} else {
		in.edges.link(from, to)
	}
}

// followAll makes a sibling follow a whole group. The members of a large one follow
// each other instead, so that edges do not multiply.
func (in *inference) followAll(from *sibling, g group) {
	members := in.groups[g]
	if len(members) > maxFanOut {
		for i := 1; i < len(members) && !in.chained[g]; i++ {
			in.follow(members[i], members[i-1])
		}
		in.chained[g] = true
		members = members[len(members)-1:]
	}
	for _, member := range members {
		in.follow(from, member)
	}
}

func (in *inference) join(member *sibling, purpose, key string) {
	g := group{purpose, key}
	in.groups[g] = append(in.groups[g], member)
}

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

func hasWaitFor(member *sibling) bool {
	return member.annotation("pulumi.com/waitFor") != "" && member.annotation("pulumi.com/skipAwait") != "true"
}
