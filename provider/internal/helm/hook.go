package helm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	release "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

var hookEvents = []release.HookEvent{
	release.HookPreInstall, release.HookPostInstall, release.HookPreUpgrade, release.HookPostUpgrade,
	release.HookPreDelete, release.HookPostDelete, release.HookPreRollback, release.HookPostRollback, release.HookTest,
}

// IsTest reports whether `helm test` runs the hook.
func (h Hook) IsTest() bool { return slices.Contains(h.Events, release.HookTest) }

// hooksOf reads a document's hook annotations. Like Helm, it drops a hook with an
// event that it does not know, such as Helm 2's crd-install.
func hooksOf(p piece) (hooks []Hook, isHook bool) {
	if p.head == nil {
		return nil, false
	}
	annotations, _ := value.At(p.head.Object, "metadata", "annotations").(map[string]any)
	if _, isHook = annotations[release.HookAnnotation]; !isHook {
		return nil, false
	}
	var hook Hook
	for _, event := range words[release.HookEvent](annotations[release.HookAnnotation]) {
		if event == "test-success" {
			event = release.HookTest
		}
		if !slices.Contains(hookEvents, event) {
			return nil, true
		}
		hook.Events = append(hook.Events, event)
	}
	if policies := annotations[release.HookDeleteAnnotation]; policies != nil {
		hook.DeletePolicies = words[release.HookDeletePolicy](policies)
	}
	hook.Weight, _ = strconv.Atoi(fmt.Sprint(annotations[release.HookWeightAnnotation]))
	for _, hook.Object = range p.objects {
		hooks = append(hooks, hook)
	}
	return hooks, true
}

func words[T ~string](list any) (all []T) {
	for word := range strings.SplitSeq(fmt.Sprint(list), ",") {
		all = append(all, T(strings.ToLower(strings.TrimSpace(word))))
	}
	return all
}

// All lists what `helm template` prints: CRDs, objects, and then hooks.
func (r *Rendered) All(withHooks func(Hook) bool) []*unstructured.Unstructured {
	all := slices.Concat(r.CRDs, r.Objects)
	for _, hook := range r.Hooks {
		if withHooks(hook) {
			all = append(all, hook.Object)
		}
	}
	return all
}
