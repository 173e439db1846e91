// Package hooks runs a chart's hooks as Helm does, for a chart that has no
// release. What the release would have recorded, it infers from the chart's objects.
package hooks

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
)

// Event is a moment at which hooks run.
type Event string

// The events that a chart without a release has. It has neither tests nor rollbacks.
const (
	PreInstall  Event = "pre-install"
	PostInstall Event = "post-install"
	PreUpgrade  Event = "pre-upgrade"
	PostUpgrade Event = "post-upgrade"
	PreDelete   Event = "pre-delete"
	PostDelete  Event = "post-delete"
)

// Policy says when a hook's object is deleted.
type Policy string

// Helm's delete policies. A hook that has none has the first.
const (
	BeforeCreation Policy = "before-hook-creation"
	Succeeded      Policy = "hook-succeeded"
	Failed         Policy = "hook-failed"
)

// Hook is an object to write at one event. Stacks store it as JSON.
type Hook struct {
	Event    Event                      `json:"event"`
	Object   *unstructured.Unstructured `json:"object"`
	Weight   int                        `json:"weight,omitempty"`
	Policies []Policy                   `json:"policies,omitempty"`
}

// From gives a hook for each event of each rendered one.
func From(rendered []helm.Hook) []Hook {
	var all []Hook
	for _, given := range rendered {
		hook := Hook{Object: given.Object, Weight: given.Weight}
		for _, policy := range given.DeletePolicies {
			hook.Policies = append(hook.Policies, Policy(policy))
		}
		for _, event := range given.Events {
			hook.Event = Event(event)
			all = append(all, hook)
		}
	}
	return all
}

func (h Hook) String() string { return fmt.Sprintf("%s hook %s", h.Event, object.Describe(h.Object)) }

// deletedAt spares the kinds that would take other objects with them. Helm spares only CRDs.
func (h Hook) deletedAt(policy Policy) bool {
	return !Encloses(h.Object) && (slices.Contains(h.Policies, policy) || (len(h.Policies) == 0 && policy == BeforeCreation))
}

// Select returns the hooks of some events, each event's in Helm's order: by weight, then by name.
func Select(all []Hook, events ...Event) []Hook {
	selected := slices.DeleteFunc(slices.Clone(all), func(h Hook) bool { return !slices.Contains(events, h.Event) })
	slices.SortStableFunc(selected, func(a, b Hook) int {
		return cmp.Or(
			cmp.Compare(slices.Index(events, a.Event), slices.Index(events, b.Event)),
			cmp.Compare(a.Weight, b.Weight),
			cmp.Compare(a.Object.GetName(), b.Object.GetName()))
	})
	return selected
}

// The kinds that hooks treat apart, as a GroupKind spells them.
const (
	namespaceKind = "Namespace"
	crdKind       = "CustomResourceDefinition.apiextensions.k8s.io"
	jobKind       = "Job.batch"
	podKind       = "Pod"
)

func kindOf(obj *unstructured.Unstructured) string {
	return obj.GroupVersionKind().GroupKind().String()
}

// IsNamespace reports whether obj is a Namespace.
func IsNamespace(obj *unstructured.Unstructured) bool { return kindOf(obj) == namespaceKind }

// Encloses reports whether obj is a Namespace or a CRD, which other objects live in.
func Encloses(obj *unstructured.Unstructured) bool { return IsNamespace(obj) || kindOf(obj) == crdKind }

// runs reports whether obj does its work once, on being created.
func runs(obj *unstructured.Unstructured) bool {
	return kindOf(obj) == jobKind || kindOf(obj) == podKind
}
