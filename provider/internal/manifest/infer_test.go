package manifest_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
)

// workload writes a workload whose pods have the label app=name.
func workload(kind, name, podSpec string) string {
	spec := fmt.Sprintf("spec: {template: {metadata: {labels: {app: %s}}, spec: {%s}}}", name, podSpec)
	if kind == "CronJob" {
		spec = "spec: {jobTemplate: {" + spec + "}}"
	}
	return object(kind, name, spec)
}

func service(name string) string { return object("Service", name, "spec: {selector: {app: "+name+"}}") }
func running(args string) string { return fmt.Sprintf("containers: [{args: [%q]}],", args) }
func mounting(secret string) string {
	return "volumes: [{secret: {secretName: " + secret + "}}],"
}

func binding(kind, name, account string) string {
	return object(kind, name, fmt.Sprintf("roleRef: {kind: %s, name: %s}, subjects: [{kind: ServiceAccount, name: %s, namespace: ns}]",
		strings.TrimSuffix(kind, "Binding"), name, account))
}

// controller writes a Deployment that has a cluster role.
func controller(name, podSpec string) string {
	return binding("ClusterRoleBinding", name, name) + workload("Deployment", name, podSpec+"serviceAccountName: "+name)
}

// webhook writes a configuration, and the Service of the same name that it calls.
func webhook(name, resource, more string) string {
	return service(name) + object("MutatingWebhookConfiguration", name, fmt.Sprintf(
		"webhooks: [{clientConfig: {service: {namespace: ns, name: %s}}, rules: [{operations: [CREATE], apiGroups: ['*'], resources: ['%s']}], %s}]", name, resource, more))
}

const (
	sparesOwnNamespace = "namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [ns]}]}"
	mountingClaim      = "volumes: [{persistentVolumeClaim: {claimName: c}}],"
)

func awaited(name string) string { return annotated(name, "pulumi.com/waitFor", "condition=Ready") }

func TestAWorkloadFollowsWhatItsPodsUse(t *testing.T) {
	for podSpec, used := range map[string]string{
		"containers: [{envFrom: [{configMapRef: {name: c}}]}]":                         "ConfigMap",
		"containers: [{envFrom: [{secretRef: {name: c}}]}]":                            "Secret",
		"containers: [{env: [{valueFrom: {configMapKeyRef: {name: c}}}]}]":             "ConfigMap",
		"initContainers: [{env: [{valueFrom: {secretKeyRef: {name: c}}}]}]":            "Secret",
		"volumes: [{configMap: {name: c}}]":                                            "ConfigMap",
		"volumes: [{projected: {sources: [{configMap: {name: c}}]}}]":                  "ConfigMap",
		"volumes: [{projected: {sources: [{secret: {name: c}}]}}]":                     "Secret",
		"volumes: [{csi: {nodePublishSecretRef: {name: c}}}]":                          "Secret",
		"volumes: [{ephemeral: {volumeClaimTemplate: {spec: {storageClassName: c}}}}]": "StorageClass",
		mounting("c"):                   "Secret",
		mountingClaim:                   "PersistentVolumeClaim",
		"imagePullSecrets: [{name: c}]": "Secret",
		"serviceAccountName: c":         "ServiceAccount",
		"priorityClassName: c":          "PriorityClass",
		"runtimeClassName: c":           "RuntimeClass",
	} {
		for _, kind := range []string{"Deployment", "Job", "CronJob"} {
			p := plan(t, workload(kind, "w", podSpec), object(used, "c", ""), object(used, "unused", ""))
			assert.Equal(t, map[string]string{kind + "/w": used + "/c"}, edges(p, inferred), podSpec)
			assert.Empty(t, edges(p, explicit))
		}
	}
}

func TestInferredEdges(t *testing.T) {
	for name, c := range map[string]struct {
		documents []string
		want      map[string]string
	}{
		"RBAC": {
			[]string{
				workload("Job", "j", ""), binding("RoleBinding", "r", "default"), object("Role", "r", ""),
				binding("ClusterRoleBinding", "other", "other"), object("ClusterRole", "other, namespace: ignored", ""),
			},
			map[string]string{"Job/j": "RoleBinding/r", "RoleBinding/r": "Role/r", "ClusterRoleBinding/other": "ClusterRole/other"},
		},
		"an operator and its CRDs": {
			[]string{crd("Widget", "Namespaced"), crd("Gadget", "Cluster"), controller("operator", ""), workload("Deployment", "web", "")},
			map[string]string{"Deployment/operator": "CustomResourceDefinition/gadget CustomResourceDefinition/widget ClusterRoleBinding/operator"},
		},
		"a CRD that waits for a workload": {
			[]string{
				controller("issuer", ""), workload("Deployment", "converter", mounting("tls")),
				object("CustomResourceDefinition", dependsOn("widget", "apps/namespaces/ns/Deployment/converter"), "spec: {group: x.io, names: {kind: Widget}}"),
			},
			map[string]string{"Deployment/issuer": "ClusterRoleBinding/issuer"},
		},
		"accounts and their Secrets": {
			[]string{
				object("ServiceAccount", "a", "imagePullSecrets: [{name: pull}], secrets: [{name: token}]"), object("Secret", "pull", ""),
				object("Secret", annotated("token", "kubernetes.io/service-account.name", "a"), ""),
			},
			map[string]string{"ServiceAccount/a": "Secret/pull", "Secret/token": "ServiceAccount/a"},
		},
		"admission of pods": {
			[]string{
				object("Pod", "p", ""), object("LimitRange", "l", ""), object("ResourceQuota", "q", ""),
				object("LimitRange", "far, namespace: other", ""), object("PriorityClass", "usual", "globalDefault: true"),
			},
			map[string]string{"Pod/p": "ResourceQuota/q LimitRange/l PriorityClass/usual"},
		},
		"storage": {
			[]string{
				object("StorageClass", annotated("usual", "storageclass.kubernetes.io/is-default-class", "true"), ""),
				object("PersistentVolume", "free", "spec: {storageClassName: manual}"), object("PersistentVolume", "named", "spec: {storageClassName: x}"),
				object("PersistentVolume", "held", "spec: {claimRef: {namespace: ns, name: c}}"),
				object("PersistentVolumeClaim", "a", "spec: {storageClassName: manual}"),
				object("PersistentVolumeClaim", "b", "spec: {storageClassName: x, volumeName: named}"),
				object("PersistentVolumeClaim", "c", "spec: {storageClassName: ''}"),
				object("StatefulSet", "s", "spec: {volumeClaimTemplates: [{spec: {}}]}"),
			},
			map[string]string{
				"PersistentVolumeClaim/a": "PersistentVolume/free", "PersistentVolumeClaim/b": "PersistentVolume/named",
				"PersistentVolumeClaim/c": "PersistentVolume/held", "StatefulSet/s": "StorageClass/usual",
			},
		},
		"a policy and its binding": {
			[]string{object("ValidatingAdmissionPolicy", "p", ""), object("ValidatingAdmissionPolicyBinding", "b", "spec: {policyName: p}")},
			map[string]string{"ValidatingAdmissionPolicyBinding/b": "ValidatingAdmissionPolicy/p"},
		},
		"an edge that would close a cycle": {
			[]string{
				workload("Job", "j", mounting("s")+"serviceAccountName: a"), object("ServiceAccount", "a", ""),
				object("Secret", dependsOn("s", "batch/namespaces/ns/Job/j"), ""),
			},
			map[string]string{"Job/j": "ServiceAccount/a"},
		},
		"a Secret that its user may be the one to fill": {
			[]string{workload("Deployment", "d", mounting("s")), object("Secret", awaited("s"), "")}, map[string]string{},
		},
		"a webhook that would refuse its backend": {
			[]string{webhook("h", "pods", ""), workload("Deployment", "h", "")},
			map[string]string{"MutatingWebhookConfiguration/h": "Deployment/h"},
		},
		"webhooks that would not": {
			[]string{
				webhook("a", "pods", sparesOwnNamespace), webhook("b", "*", "failurePolicy: Ignore"), webhook("c", "widgets", ""),
				webhook("d", "pods", "objectSelector: {matchLabels: {inject: 'yes'}}"),
				workload("Deployment", "a", ""), workload("Deployment", "b", ""), workload("Deployment", "c", ""), workload("Deployment", "d", ""),
			},
			map[string]string{},
		},
		"guesses are no edges": {
			[]string{workload("Job", "j", running("db:5432")), service("db"), workload("Deployment", "db", "")}, map[string]string{},
		},
		"malformed pods are the server's to refuse": {
			[]string{workload("Job", "j", "volumes: 3, containers: [null, 1]"), object("Service", "s", "spec: []")}, map[string]string{},
		},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, edges(plan(t, c.documents...), inferred)) })
	}
}

// Each case is named so that the alphabet, and the order of kinds, would get it wrong.
func TestOrderForOneSlot(t *testing.T) {
	for name, c := range map[string]struct {
		documents []string
		want      string
	}{
		"a Job that calls a Service": {
			[]string{workload("Job", "a", running("curl http://web.ns.svc:80/")), service("web"), workload("Deployment", "web", "")},
			"Service/web Deployment/web Job/a",
		},
		"a host in a Secret": {
			[]string{
				workload("Deployment", "a", mounting("s")), object("Secret", "s", "data: {url: cGc6Ly91OnBAZGItMC5kYi94}"), // pg://u:p@db-0.db/x
				service("db"), workload("Deployment", "db", ""),
			},
			"Deployment/db Deployment/a",
		},
		"settings that a database shares": {
			[]string{
				workload("StatefulSet", "a", mounting("s")), object("Secret", "s", "stringData: {host: db}"),
				service("db"), workload("Deployment", "db", mounting("s")),
			},
			"Deployment/db StatefulSet/a",
		},
		"a database, a migration, an application": {
			[]string{object("Ingress", "i", ""), workload("Deployment", "a", ""), workload("Job", "b", ""), workload("StatefulSet", "c", "")},
			"StatefulSet/c Job/b Deployment/a Ingress/i",
		},
		"waiting for a Job by name": {
			[]string{workload("Job", "a", running("kubectl wait job/b")), workload("Job", "b", "")}, "Job/b Job/a",
		},
		"a provisioner": {
			[]string{workload("Deployment", "a", mountingClaim), object("PersistentVolumeClaim", "c", ""), controller("z", "")},
			"Deployment/z PersistentVolumeClaim/c Deployment/a",
		},
		"a Secret from a custom resource and its operator": {
			[]string{
				controller("a", mounting("tls")), controller("z", ""),
				object("Certificate", "c", "spec: {secretName: tls, issuerRef: {name: i}}"), object("Issuer", "i", ""),
			},
			"Issuer/i Certificate/c Deployment/z Deployment/a",
		},
		"a waitFor on a sibling operator": {
			[]string{crd("Widget", "Namespaced"), object("Widget", awaited("w"), ""), controller("z", ""), workload("Deployment", "a", "")},
			"Deployment/z Widget/w Deployment/a",
		},
		"a waitFor on another operator": {
			[]string{object("Certificate", awaited("c"), ""), object("Issuer", "i", ""), controller("a", "")},
			"Issuer/i Certificate/c Deployment/a",
		},
		"a certificate from a Job": {
			[]string{
				webhook("a", "ingresses", ""), controller("a", mounting("tls")), object("Ingress", "i", ""),
				workload("Job", "z", running("create --host=a.ns.svc --secret-name=tls")),
			},
			"MutatingWebhookConfiguration/a Job/z Deployment/a Ingress/i",
		},
		"a webhook for custom resources": {
			[]string{webhook("z", "widgets", ""), workload("Deployment", "z", ""), object("Widget", "w", ""), workload("Deployment", "a", "")},
			"Widget/w MutatingWebhookConfiguration/z Deployment/z Deployment/a",
		},
		"a webhook for pods waits with its backend": {
			[]string{
				webhook("h", "pods", sparesOwnNamespace), workload("Deployment", "h", running("--db=z")),
				service("z"), workload("Deployment", "z", ""), workload("Job", "a", running("h")),
			},
			"Deployment/z MutatingWebhookConfiguration/h Deployment/h Job/a",
		},
		"an aggregated API": {
			[]string{
				object("APIService", "v1.x.io", "spec: {service: {namespace: ns, name: z}}"),
				object("Widget", "w", ""), service("z"), workload("Deployment", "z", ""),
			},
			"Deployment/z APIService/v1.x.io Widget/w",
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := strings.Fields(c.want)
			got := slices.DeleteFunc(childLabels(plan(t, c.documents...).Children), func(l string) bool { return !slices.Contains(want, l) })
			assert.Equal(t, want, got)
		})
	}
}

// randomComponent has distinct objects that refer to each other at random. Explicit
// references lead only from Secrets to Jobs, so that they alone form no cycle.
func randomComponent(r *rand.Rand, size int) []string {
	some := func() string { return fmt.Sprint("n", r.IntN(size)) }
	documents := []string{object("Namespace", "ns", ""), crd("Widget", "Namespaced")}
	for i := range size {
		name, secret := fmt.Sprint("n", i), fmt.Sprint("n", i)
		if r.IntN(3) == 0 {
			secret = dependsOn(name, "batch/namespaces/ns/Job/"+some())
		}
		documents = append(documents,
			object("Secret", secret, "stringData: {host: "+some()+"}"), binding("RoleBinding", name, "default"),
			object("Widget", name, "spec: {widgetRef: {name: "+some()+"}}"), webhook(name, []string{"pods", "widgets"}[r.IntN(2)], ""),
			workload("Job", name, mounting(some())), workload("Deployment", name, mounting(some())+running(some())))
	}
	return documents
}

func TestAnyComponentHasOneSoundPlan(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 100 {
		documents := randomComponent(r, 1+r.IntN(12))
		p := plan(t, documents...)
		require.ElementsMatch(t, childLabels(p.Resources), childLabels(p.Children))

		registered, sawWorkload := map[*manifest.Child]bool{}, false
		for _, child := range p.Children {
			for _, earlier := range slices.Concat(child.DependsOn, child.After) {
				require.True(t, registered[earlier], "%s is before %s", label(child.Object), label(earlier.Object))
			}
			registered[child] = true
			switch child.Object.GetKind() {
			case "Job", "Deployment":
				sawWorkload = true
			case "Service", "Widget":
				require.False(t, sawWorkload, "%s is after a workload", label(child.Object))
			}
		}

		r.Shuffle(len(documents), func(i, j int) { documents[i], documents[j] = documents[j], documents[i] })
		shuffled := plan(t, documents...)
		require.Equal(t, childLabels(p.Children), childLabels(shuffled.Children))
		require.Equal(t, childLabels(p.Resources), childLabels(shuffled.Resources))
		require.Equal(t, edges(p, inferred), edges(shuffled, inferred))
	}
}

func TestSharedBindingsDoNotMultiplyEdges(t *testing.T) {
	var documents []string
	for i := range 100 {
		documents = append(documents, binding("RoleBinding", fmt.Sprint("b", i), "default"), workload("Job", fmt.Sprint("j", i), ""))
	}
	children, total := plan(t, documents...).Children, 0
	for _, child := range children {
		total += len(child.After)
	}
	assert.Equal(t, 199, total)

	followed := 0
	for child := children[199]; len(child.After) > 0; child = child.After[0] {
		followed++
	}
	assert.Equal(t, 100, followed, "a Job still follows every binding")
}

func TestCRDsGoLateButAheadOfWorkloads(t *testing.T) {
	children := plan(t, crd("Widget", "Namespaced"), workload("Deployment", "a", ""), object("Secret", "z", "")).Children
	assert.Equal(t, []string{"Secret/z", "CustomResourceDefinition/widget", "Deployment/a"}, childLabels(children))
}

func TestOperatorsAndCRDsDoNotMultiplyEdges(t *testing.T) {
	var documents []string
	for i := range 100 {
		documents = append(documents, crd(fmt.Sprint("Kind", i), "Cluster"), controller(fmt.Sprint("c", i), ""))
	}
	for _, child := range plan(t, documents...).Children {
		assert.LessOrEqual(t, len(child.After), 1, child.Name)
	}
}

func BenchmarkPlan(b *testing.B) {
	for _, size := range []int{143, 1429, 7143} {
		objs := decode(b, strings.Join(randomComponent(rand.New(rand.NewPCG(7, 8)), size), ""))
		b.Run(fmt.Sprint(len(objs), " objects"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := manifest.NewPlan(objs, options)
				require.NoError(b, err)
			}
		})
	}
}
