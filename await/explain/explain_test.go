package explain_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/readywatch/pulumi-kubernetes/await/explain"
)

// facts is what an explanation may look at. Objects that are not among them do not exist.
type facts struct {
	PodList []*corev1.Pod             `json:"pods"`
	Sets    []*appsv1.ReplicaSet      `json:"sets"`
	Events  []*corev1.Event           `json:"events"`
	ByName  map[string]map[string]any `json:"objects"`
}

func (f facts) Pods(_, _ string) []*corev1.Pod                  { return f.PodList }
func (f facts) ReplicaSets(_, _, _ string) []*appsv1.ReplicaSet { return f.Sets }
func (f facts) Warnings(string, types.UID) []*corev1.Event      { return f.Events }

func (f facts) Output(*corev1.Pod, corev1.ContainerStatus) []string { return []string{"last words"} }

func (f facts) Get(_ schema.GroupVersionResource, _, name string) (*unstructured.Unstructured, bool) {
	if f.ByName[name] == nil {
		return nil, true
	}
	return &unstructured.Unstructured{Object: f.ByName[name]}, true
}

type example struct {
	name, object, facts string
	want                []string
}

func check(t *testing.T, explainer func(*unstructured.Unstructured, explain.Cluster) []string, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			var known facts
			var obj unstructured.Unstructured
			require.NoError(t, yaml.Unmarshal([]byte("{"+e.facts+"}"), &known))
			require.NoError(t, yaml.Unmarshal([]byte("{"+cmp.Or(e.object, workload("ReplicaSet", "", "", ""))+"}"), &obj.Object))
			assert.Equal(t, strings.Join(e.want, "\n--\n"), strings.Join(explainer(&obj, known), "\n--\n"))
		})
	}
}

func unready(obj *unstructured.Unstructured, c explain.Cluster) []string {
	return explain.Unready(obj, c).Causes
}

func workload(kind, meta, spec, status string) string {
	return fmt.Sprintf("apiVersion: apps/v1, kind: %s, metadata: {name: web, uid: own, generation: 2, %s}, "+
		"spec: {selector: {matchLabels: {app: web}}, %s}, status: {observedGeneration: 2, %s}", kind, meta, spec, status)
}

func ownedBy(uid string) string { return "ownerReferences: [{controller: true, uid: " + uid + "}], " }

func pod(name, meta, status string) string {
	return fmt.Sprintf("{metadata: {name: %s, %s}, spec: {nodeName: node}, status: {%s}}, ", name, cmp.Or(meta, ownedBy("own")), status)
}

func pods(list ...string) string { return "pods: [" + strings.Join(list, "") + "], " }

func container(status string) string {
	return "containerStatuses: [{name: app, image: img, " + status + "}]"
}

func stuck(reason string) string { return container("state: {waiting: {reason: " + reason + "}}") }

func event(reason, message string) string {
	return fmt.Sprintf(`events: [{reason: %s, message: %q, count: 1, lastTimestamp: "2020-01-02T00:00:00Z"}]`, reason, message)
}

var (
	unpullable = stuck("ErrImagePull")
	running    = container("state: {running: {}}")
)

const cannotPull = `cannot pull image "img": ErrImagePull [container "app" of `

func TestPods(t *testing.T) {
	const exit = "restartCount: 2, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}, "
	check(t, unready, []example{
		{name: "starting", facts: pods(pod("a", "", stuck("ContainerCreating")), pod("b", "", running))},
		{name: "a finished init container", facts: pods(pod("a", "", "initContainerStatuses: [{state: {terminated: {exitCode: 0}}}]"))},
		{name: "recovered", facts: pods(pod("a", "", `conditions: [{type: Ready, status: "True"}], `+container(exit+"ready: true")))},
		{name: "terminating", facts: pods(pod("a", ownedBy("own")+`deletionTimestamp: "2020-01-01T00:00:00Z"`, unpullable))},
		{name: "evicted and replaced", facts: pods(pod("a", "", "phase: Failed, reason: Evicted"))},
		{name: "another owner's", facts: pods(pod("a", ownedBy("other"), unpullable))},
		{
			name:  "grouped across the back-off",
			facts: pods(pod("b", "", stuck("ImagePullBackOff")), pod("a", "", unpullable), pod("c", "", stuck("CreateContainerConfigError"))),
			want:  []string{cannotPull + "2 pods, such as a]", `cannot start: CreateContainerConfigError [container "app" of pod c]`},
		},
		{name: "init container", facts: pods(pod("a", "", "initC"+unpullable[1:])), want: []string{strings.Replace(cannotPull, "[", "[init ", 1) + "pod a]"}},
		{
			name:  "crash loop",
			facts: pods(pod("a", "", container(exit+"state: {waiting: {reason: CrashLoopBackOff}}")), pod("b", "", container(exit+"state: {running: {}}"))),
			want:  []string{`CrashLoopBackOff: exited with code 137 (OOMKilled) [container "app" of 2 pods, such as a]` + "\n  | last words"},
		},
		{name: "probe", facts: pods(pod("a", "", running)) + event("Unhealthy", "Readiness probe failed"), want: []string{"Unhealthy: Readiness probe failed [pod a]"}},
		{name: "first startup probe", facts: pods(pod("a", "", running)) + event("Unhealthy", "Startup probe failed")},
		{name: "mount", facts: pods(pod("a", "", stuck("ContainerCreating"))) + event("FailedMount", "no secret"), want: []string{"FailedMount: no secret [pod a]"}},
		{name: "mount that has since worked", facts: pods(pod("a", "", running)) + event("FailedMount", "no secret")},
		{
			name: "unbound claim",
			object: `apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]},
				status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: unbound}]}`,
			facts: "objects: {data: {apiVersion: v1, kind: PersistentVolumeClaim, spec: {storageClassName: fast}}}",
			want:  []string{"cannot be scheduled: Unschedulable: unbound [pod a]", `claim "data" is unbound: StorageClass "fast" does not exist`},
		},
	})
}

func TestOnlyTheCurrentRevisionIsBlamed(t *testing.T) {
	revision := func(n int) string { return fmt.Sprintf(`annotations: {deployment.kubernetes.io/revision: "%d"}`, n) }
	template := func(host, labels string) string {
		return "template: {metadata: {labels: {" + labels + "}}, spec: {hostname: " + host + "}}"
	}
	set := func(uid, owner string, n int) string {
		return fmt.Sprintf("{metadata: {uid: %s, %s%s}, spec: {%s}}, ", uid, ownedBy(owner), revision(n), template(uid, "pod-template-hash: h"))
	}
	history := "sets: [" + set("old", "own", 1) + set("new", "own", 2) + "], " + pods(pod("o", ownedBy("old"), unpullable), pod("n-0", ownedBy("new"), unpullable))
	labelled := func(name, label string) string { return pod(name, ownedBy("own")+"labels: {"+label+"}", unpullable) }
	oldMember := pods(labelled("web-0", "controller-revision-hash: old"))
	check(t, unready, []example{
		{name: "Deployment", object: workload("Deployment", revision(2), template("new", ""), ""), facts: history, want: []string{cannotPull + "pod n-0]"}},
		{name: "midway through Recreate", object: workload("Deployment", revision(2), template("newer", ""), ""), facts: history},
		{name: "write not yet seen", object: strings.Replace(workload("ReplicaSet", "", "", ""), "generation: 2", "generation: 3", 1), facts: pods(pod("a", "", unpullable))},
		{
			name: "DaemonSet", object: workload("DaemonSet", `annotations: {deprecated.daemonset.template.generation: "2"}`, "", ""),
			facts: pods(labelled("a", `pod-template-generation: "1"`), labelled("b", `pod-template-generation: "2"`)), want: []string{cannotPull + "pod b]"},
		},
		{
			name: "StatefulSet held up", object: workload("StatefulSet", "", "", "updateRevision: new"), facts: oldMember,
			want: []string{"an unready pod of an earlier revision holds the rollout up; delete pod web-0, and it comes back updated"},
		},
		{name: "below the partition", object: workload("StatefulSet", "", "updateStrategy: {rollingUpdate: {partition: 1}}", "updateRevision: new"), facts: oldMember},
	})
}

func TestRefusalsAndReferences(t *testing.T) {
	const later = `creationTimestamp: "2020-01-03T00:00:00Z"`
	refusal := event("FailedCreate", "over quota")
	check(t, unready, []example{
		{
			name: "ReplicaFailure", object: workload("Deployment", "", "", `conditions: [{type: ReplicaFailure, status: "True", message: over quota}]`),
			want: []string{"its pods are refused: over quota"},
		},
		{name: "FailedCreate", object: workload("StatefulSet", "", "", ""), facts: refusal, want: []string{"its pods are refused: FailedCreate: over quota"}},
		{name: "before the write", object: workload("StatefulSet", `managedFields: [{time: "2020-01-03T00:00:00Z"}]`, "", ""), facts: refusal},
		{name: "a pod has been created since", object: workload("StatefulSet", "", "", ""), facts: pods(pod("a", ownedBy("own")+later, "")) + refusal},
		{
			name: "Ingress",
			object: `apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {ingressClassName: edge, defaultBackend: {service: {name: web}},
				rules: [{}, {http: {paths: [{backend: {service: {name: api}}}]}}]}`,
			facts: "objects: {web: {kind: Service}}", want: []string{`IngressClass "edge" does not exist`, `backend Service "api" does not exist`},
		},
		{name: "load balancer", object: "apiVersion: v1, kind: Service", facts: event("SyncFailed", "no subnet"), want: []string{"SyncFailed: no subnet"}},
		{
			name: "token", object: "apiVersion: v1, kind: Secret, metadata: {annotations: {kubernetes.io/service-account.name: bot}}",
			want: []string{`ServiceAccount "bot" does not exist`},
		},
	})
}

func TestUndeleted(t *testing.T) {
	now := time.Date(2020, 1, 1, 1, 0, 0, 0, time.UTC)
	foreground := workload("Deployment", "finalizers: [foregroundDeletion]", "", "")
	const soon, past = `deletionTimestamp: "2020-01-01T01:00:20Z", `, `deletionTimestamp: "2020-01-01T00:00:00Z"`
	check(t, func(obj *unstructured.Unstructured, c explain.Cluster) []string {
		return explain.Undeleted(obj, c, now)
	}, []example{
		{name: "within the grace period", object: foreground, facts: pods(pod("a", soon, ""))},
		{name: "held pod", object: foreground, facts: pods(pod("a", soon+"finalizers: [x/y]", "")), want: []string{"a pod is held by finalizers: x/y [pod a]"}},
		{name: "dead node", object: foreground, facts: pods(pod("a", past, "")), want: []string{`a pod is past its grace period; check that node "node" is up [pod a]`}},
		{
			name: "finalizers", object: "kind: Thing, metadata: {finalizers: [kubernetes.io/pvc-protection, x/y]}",
			want: []string{"a pod still uses the claim", `finalizer "x/y" has not been removed; check that its controller is running`},
		},
		{
			name: "Namespace",
			object: `apiVersion: v1, kind: Namespace, status: {conditions: [{type: NamespaceContentRemaining, status: "True", message: 1 pod},
				{type: NamespaceDeletionContentFailure, status: "False", message: fine}]}`,
			want: []string{"1 pod"},
		},
	})
}
