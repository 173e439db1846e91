package manifest

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readywatch/pulumi-kubernetes/schema/kinds"
)

// Tiers order the siblings that neither edges nor hints do. A wait for a workload,
// a claim or a waitFor holds its slot to the end, so what it may need goes first.
// They are even, to leave room just ahead of each.
const (
	tierPlain           = 2 * iota // built-in kinds that need no sibling to be running
	tierDefinition                 // large, and the engine saves all that it has at each later step
	tierService                    // gives up its wait while nothing can back it
	tierCustom                     // likewise, and may produce a workload's Secret
	tierAwaitedCustom              // has a waitFor, and its controller is elsewhere
	tierWebhook                    // could refuse any of the above, but its backend may need it to exist
	tierController                 // may provision volumes, issue Secrets or serve webhooks
	tierAwaited                    // has a waitFor, perhaps for one of those controllers
	tierMaker                      // a Job that seems to make a Secret or ConfigMap for a sibling
	tierNeedyController            // uses a Secret or ConfigMap that something else has to make
	tierClaim
	tierStateful // databases and the like
	tierJob      // migrations and the like, which applications wait for
	tierApplication
	tierLast // needs a running sibling, or could refuse one, and no pod needs it
)

// tierOf places everything but workloads.
func (in *inference) tierOf(member *sibling) int {
	custom := !kinds.IsBuiltinGroup(member.kind.Group)
	switch {
	case member.kind == crdKind:
		return tierDefinition
	case member.kind == serviceKind:
		return tierService
	case member.kind == claimKind:
		return tierClaim
	case member.kind == mutatingWebhookKind, member.kind == validatingWebhookKind:
		return tierWebhook
	case member.kind == apiServiceKind && member.text("spec", "service", "name") != "",
		member.kind == schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"},
		member.kind == schema.GroupKind{Group: admissionGroup, Kind: "ValidatingAdmissionPolicyBinding"}:
		return tierLast
	case hasWaitFor(member) && custom && in.crds[member.kind] == nil:
		return tierAwaitedCustom
	case hasWaitFor(member) && member.kind != namespaceKind:
		return tierAwaited
	case custom:
		return tierCustom
	}
	return tierPlain
}

// placeWorkloads gives the workloads their tiers, and fits webhooks around them.
func (in *inference) placeWorkloads(services *backends) {
	hooks := in.webhooks(services)
	servesWebhook := map[*workload]bool{}
	for _, hook := range hooks {
		for _, w := range hook.backends {
			servesWebhook[w] = true
		}
	}
	for _, w := range in.workloads {
		in.tiers[w.index] = w.tier(in.hasClusterRole(w) || servesWebhook[w])
	}
	for _, hook := range hooks {
		in.placeWebhook(hook)
	}
}

func (w *workload) tier(isController bool) int {
	switch {
	case w.kind == jobKind:
		return tierJob
	case w.stateful:
		return tierStateful
	case isController && len(w.lacks) == 0:
		return tierController
	case isController:
		return tierNeedyController
	case w.kind == statefulSetKind:
		return tierStateful
	}
	return tierApplication
}
