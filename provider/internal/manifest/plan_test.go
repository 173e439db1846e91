package manifest_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
	"github.com/readywatch/pulumi-kubernetes/schema/kinds"
)

func builtinScope(gvk schema.GroupVersionKind) (namespaced, known bool) {
	kind, ok := kinds.Lookup(gvk)
	return kind.Namespaced, ok
}

var options = manifest.PlanOptions{Prefix: "app", Namespace: "ns", Scope: builtinScope}

var groupOf = map[string]string{
	"Deployment": "apps/", "StatefulSet": "apps/", "Job": "batch/", "CronJob": "batch/",
	"Role": "rbac.authorization.k8s.io/", "RoleBinding": "rbac.authorization.k8s.io/",
	"ClusterRole": "rbac.authorization.k8s.io/", "ClusterRoleBinding": "rbac.authorization.k8s.io/",
	"StorageClass": "storage.k8s.io/", "PriorityClass": "scheduling.k8s.io/", "RuntimeClass": "node.k8s.io/",
	"MutatingWebhookConfiguration": "admissionregistration.k8s.io/", "ValidatingWebhookConfiguration": "admissionregistration.k8s.io/",
	"ValidatingAdmissionPolicy": "admissionregistration.k8s.io/", "ValidatingAdmissionPolicyBinding": "admissionregistration.k8s.io/",
	"CustomResourceDefinition": "apiextensions.k8s.io/", "APIService": "apiregistration.k8s.io/", "Ingress": "networking.k8s.io/",
	"Certificate": "x.io/", "Issuer": "x.io/", "Widget": "x.io/",
}

// object writes a document. More metadata may follow the name, after a comma.
func object(kind, name, fields string) string {
	return fmt.Sprintf("---\n{apiVersion: %sv1, kind: %s, metadata: {name: %s}, %s}\n", groupOf[kind], kind, name, fields)
}

func annotated(name, key, value string) string {
	return fmt.Sprintf("%s, annotations: {%s: %q}", name, key, value)
}

func dependsOn(name, references string) string {
	return annotated(name, "config.kubernetes.io/depends-on", references)
}

func crd(kind, scope string) string {
	return object("CustomResourceDefinition", strings.ToLower(kind), fmt.Sprintf("spec: {group: x.io, scope: %s, names: {kind: %s}}", scope, kind))
}

func plan(t testing.TB, documents ...string) *manifest.Plan {
	t.Helper()
	p, err := manifest.NewPlan(decode(t, strings.Join(documents, "")), options)
	require.NoError(t, err)
	return p
}

func childLabels(children []*manifest.Child) []string {
	var labels []string
	for _, child := range children {
		labels = append(labels, label(child.Object))
	}
	return labels
}

// edges lists, for the children that have any, the edges of one sort.
func edges(p *manifest.Plan, sort func(*manifest.Child) []*manifest.Child) map[string]string {
	all := map[string]string{}
	for _, child := range p.Children {
		if targets := sort(child); len(targets) > 0 {
			all[label(child.Object)] = strings.Join(childLabels(targets), " ")
		}
	}
	return all
}

func explicit(child *manifest.Child) []*manifest.Child { return child.DependsOn }
func inferred(child *manifest.Child) []*manifest.Child { return child.After }

func TestNamesAndNamespaces(t *testing.T) {
	text := object("ConfigMap", "filled", "") + object("ConfigMap", "kept, namespace: other", "") +
		object("ClusterRole", "global", "") + object("ClusterRole", "odd, namespace: other", "") +
		crd("Issuer", "Cluster") + object("Issuer", "i", "") + crd("Certificate", "Namespaced") + object("Certificate", "c", "") +
		object("Widget", "unknown", "") + object("Widget", "too", "") +
		"---\n{apiVersion: v1, kind: List, items: [{apiVersion: core/v1, kind: Pod, metadata: {name: p, annotations: null}}]}"
	for prefix, start := range map[string]string{"app": "app:", "": ""} {
		objs := decode(t, text)
		var asked []string
		p, err := manifest.NewPlan(objs, manifest.PlanOptions{Prefix: prefix, Namespace: "ns", SkipAwait: true, Scope: func(gvk schema.GroupVersionKind) (bool, bool) {
			asked = append(asked, gvk.Kind)
			return builtinScope(gvk)
		}})
		require.NoError(t, err)
		names := []string{"certificate", "issuer", "global", "other/odd", "ns/filled", "other/kept", "ns/p", "too", "unknown", "ns/c", "i"}
		require.Len(t, p.Resources, len(names))
		for i, child := range p.Resources {
			assert.Equal(t, start+names[i], child.Name)
			assert.Equal(t, map[string]string{"pulumi.com/skipAwait": "true"}, child.Object.GetAnnotations())
		}
		assert.Equal(t, "v1", p.Resources[6].Object.GetAPIVersion())
		assert.Equal(t, []schema.GroupVersionKind{{Group: "x.io", Version: "v1", Kind: "Widget"}}, p.UnknownScope)
		assert.ElementsMatch(t, []string{"ConfigMap", "ClusterRole", "CustomResourceDefinition", "Widget", "Pod"}, asked)
		assert.Equal(t, decode(t, text), objs, "the input is unchanged")
	}
}

func TestFillNamespace(t *testing.T) {
	objs := decode(t, object("Pod", "a", "")+object("Pod", "b, namespace: own", "")+object("Widget", "c", "")+object("Namespace", "d", ""))
	manifest.FillNamespace(objs, "ns", builtinScope)
	for i, want := range []string{"ns", "own", "ns", "none"} {
		assert.Equal(t, want, cmp.Or(objs[i].GetNamespace(), "none"))
	}
}

func TestLastDuplicateWins(t *testing.T) {
	p := plan(t, object("ConfigMap", "a, namespace: ns", "data: first"), object("ConfigMap", "a", "data: last"))
	require.Len(t, p.Children, 1)
	assert.Equal(t, "last", p.Children[0].Object.Object["data"])
}

func TestExplicitDependenciesAndResourcesOrder(t *testing.T) {
	p := plan(t,
		object("ValidatingWebhookConfiguration", "v", ""), object("Widget", "w", ""), object("Job", "j", ""), object("Pod", "p", ""),
		object("Deployment", "d", ""), object("Namespace", "ns", ""), crd("Widget", "Namespaced"), object("ClusterRole", "r", ""),
		object("ConfigMap", dependsOn("c", "apps/namespaces/ns/Deployment/d, rbac.authorization.k8s.io/ClusterRole/r"), ""),
		object("Secret", annotated("s", "config.kubernetes.io/apply-time-mutation", "- sourceRef: {apiVersion: batch/v1, kind: Job, name: j, namespace: ns}"), ""))
	assert.Equal(t, map[string]string{
		"Widget/w": "Namespace/ns CustomResourceDefinition/widget", "Job/j": "Namespace/ns", "Pod/p": "Namespace/ns", "Deployment/d": "Namespace/ns",
		"ConfigMap/c": "Namespace/ns ClusterRole/r Deployment/d", "Secret/s": "Namespace/ns Job/j",
	}, edges(p, explicit))
	assert.Equal(t, []string{
		"Namespace/ns", "CustomResourceDefinition/widget", "ClusterRole/r", "ValidatingWebhookConfiguration/v",
		"Deployment/d", "Pod/p", "Job/j", "Widget/w", "ConfigMap/c", "Secret/s",
	}, childLabels(p.Resources))
}

func TestBadDependencies(t *testing.T) {
	pod := func(name, references string) string { return object("Pod", dependsOn(name, references), "") }
	for text, want := range map[string]string{
		pod("a", "/namespaces/ns/Pod/b") + pod("b", "/namespaces/ns/Pod/c") + pod("c", "/namespaces/ns/Pod/b"): "cycle: Pod ns/b -> Pod ns/c -> Pod ns/b;",
		pod("a", "/namespaces/ns/Pod/a"):  "cycle: Pod ns/a -> Pod ns/a;",
		pod("a", "/namespaces/ns/Pod/b"):  `Pod ns/a: annotation config.kubernetes.io/depends-on names Pod ns/b in group "", which is not part of this component`,
		pod("a", "/Pod/b") + pod("b", ""): "did you mean Pod ns/b?",
		pod("a", "Pod/b"):                 "reference 1 is neither",
		object("Pod", annotated("a", "config.kubernetes.io/apply-time-mutation", "text"), ""): "must be a YAML list",
	} {
		_, err := manifest.NewPlan(decode(t, text), options)
		assert.ErrorContains(t, err, want)
	}
}
