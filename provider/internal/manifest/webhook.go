package manifest

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// webhook is one entry of a webhook configuration, with the siblings that serve it.
type webhook struct {
	admissionv1.ValidatingWebhook // a mutating one has the same fields
	configuration                 *sibling
	backends                      []*workload
}

func (in *inference) webhooks(services *backends) []webhook {
	var hooks []webhook
	for _, member := range in.all {
		if member.kind != mutatingWebhookKind && member.kind != validatingWebhookKind {
			continue
		}
		for _, hook := range read[admissionv1.ValidatingWebhookConfiguration](member).Webhooks {
			if service := hook.ClientConfig.Service; service != nil {
				backends := services.of(in.find(serviceKind, service.Namespace, service.Name))
				hooks = append(hooks, webhook{hook, member, backends[:min(len(backends), maxFanOut)]})
			}
		}
	}
	return hooks
}

// placeWebhook keeps a webhook that nothing serves yet from refusing a workload.
// It follows its backend only where it would refuse that very backend, because
// many backends are not ready until they have put their CA in the configuration.
func (in *inference) placeWebhook(hook webhook) {
	if hook.FailurePolicy != nil && *hook.FailurePolicy == admissionv1.Ignore {
		return
	}
	for _, w := range hook.backends {
		if in.refusesBackend(hook, w) {
			in.edges.link(hook.configuration, w.sibling)
		}
		if hook.coversWorkloads() {
			// A cycle of hints keeps the two together, so nothing comes between them.
			in.hints.link(hook.configuration, w.sibling)
			in.hints.link(w.sibling, hook.configuration)
			in.tiers[hook.configuration.index] = in.tiers[w.index] - 1
		}
	}
}

func (in *inference) refusesBackend(hook webhook, w *workload) bool {
	namespaceLabels := labels.Set{corev1.LabelMetadataName: w.namespace}
	if namespace := in.findGlobal(namespaceKind, w.namespace); namespace != nil {
		namespaceLabels = labels.Merge(namespace.object.GetLabels(), namespaceLabels)
	}
	// Match conditions are taken to exempt the backend, which is what they are mostly for.
	if len(hook.MatchConditions) > 0 || !selects(hook.NamespaceSelector, namespaceLabels) {
		return false
	}
	makesPods := hook.covers(podKind) || w.kind == deploymentKind && hook.covers(replicaSetKind)
	return makesPods && selects(hook.ObjectSelector, w.pod.Labels) ||
		hook.covers(w.kind) && selects(hook.ObjectSelector, w.object.GetLabels())
}

func (hook webhook) coversWorkloads() bool {
	for kind := range podTemplates {
		if hook.covers(kind) {
			return true
		}
	}
	return false
}

// covers reports whether the webhook is asked about new workloads of a kind.
func (hook webhook) covers(kind schema.GroupKind) bool {
	resource := strings.ToLower(kind.Kind) + "s"
	return slices.ContainsFunc(hook.Rules, func(rule admissionv1.RuleWithOperations) bool {
		return includes(rule.Operations, admissionv1.Create) && includes(rule.APIGroups, kind.Group) &&
			(includes(rule.Resources, resource) || includes(rule.Resources, "*/*")) &&
			(rule.Scope == nil || *rule.Scope != admissionv1.ClusterScope)
	})
}

func includes[T ~string](list []T, item T) bool {
	return slices.Contains(list, item) || slices.Contains(list, "*")
}

func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	if selector == nil {
		return true
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(set)
}
