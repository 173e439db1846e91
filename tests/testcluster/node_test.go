package testcluster_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

var cluster *tc.Cluster

func TestMain(m *testing.M) {
	if os.Getenv(abandonVariable) != "" {
		startAndAbandon()
	}
	os.Exit(tc.Main(m, &cluster))
}

// describe sums up a pod: its phase, whether it is ready, and each reason that its status gives.
func describe(t *testing.T, pod *unstructured.Unstructured) string {
	t.Helper()
	live, err := cluster.Client().CoreV1().Pods(pod.GetNamespace()).Get(t.Context(), pod.GetName(), metav1.GetOptions{})
	require.NoError(t, err)
	words := []string{string(live.Status.Phase)}
	for _, c := range live.Status.Conditions {
		if c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue {
			words = append(words, "ready")
		} else if c.Type == corev1.PodScheduled && c.Reason != "" {
			words = append(words, c.Reason)
		}
	}
	for _, c := range slices.Concat(live.Status.InitContainerStatuses, live.Status.ContainerStatuses) {
		for _, state := range []corev1.ContainerState{c.State, c.LastTerminationState} {
			if state.Waiting != nil {
				words = append(words, state.Waiting.Reason)
			} else if state.Terminated != nil {
				words = append(words, fmt.Sprintf("%s:%d", state.Terminated.Reason, state.Terminated.ExitCode))
			}
		}
	}
	return strings.Join(words, " ")
}

func awaitPod(t *testing.T, pod *unstructured.Unstructured, want string) {
	t.Helper()
	tc.Eventually(t, "the pod is "+want, func() bool { return describe(t, pod) == want })
}

func warnings(t *testing.T, pod *unstructured.Unstructured) string {
	t.Helper()
	events, err := cluster.Client().CoreV1().Events(pod.GetNamespace()).List(t.Context(),
		metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.uid=" + string(pod.GetUID())})
	require.NoError(t, err)
	var text strings.Builder
	for _, event := range events.Items {
		fmt.Fprintf(&text, "%s: %s\n", event.Reason, event.Message)
	}
	return text.String()
}

func TestPodFates(t *testing.T) {
	t.Parallel()
	once := tc.InPod("restartPolicy", "Never")
	initWith := func(image string) tc.Edit {
		return tc.InPod("initContainers", []tc.Map{{"name": "init", "image": image}})
	}
	mounting := func(kind string, source tc.Map) tc.Edit {
		return tc.InPod("volumes", []tc.Map{{"name": "v", kind: source}})
	}
	for name, test := range map[string]struct {
		image         string
		edit          tc.Edit
		want, warning string
	}{
		"any image":     {image: "registry.test:5000/nginx", want: "Running ready"},
		"slow":          {image: tc.ImageSlow + "-200ms", want: "Running ready"},
		"failing probe": {image: tc.ImageUnready, want: "Running", warning: "Unhealthy: Readiness probe failed"},
		"unpullable":    {image: tc.ImageUnpullable, want: "Pending ImagePullBackOff", warning: "Failed to pull image"},
		"invalid name":  {image: tc.ImageInvalid, want: "Pending InvalidImageName", warning: "InspectFailed"},
		"crashing":      {image: tc.ImageCrashing, want: "Running CrashLoopBackOff Error:3", warning: "BackOff"},
		"out of memory": {image: tc.ImageOutOfMemory, want: "Running CrashLoopBackOff OOMKilled:137", warning: "BackOff"},
		"finished":      {image: tc.ImageFinished, edit: once, want: "Succeeded Completed:0"},
		"failed":        {image: tc.ImageFailing, edit: once, want: "Failed Error:3"},
		"init":          {image: tc.ImageReady, edit: initWith("busybox"), want: "Running ready Completed:0"},
		"failing init": {
			image: tc.ImageReady, edit: initWith(tc.ImageCrashing),
			want: "Pending CrashLoopBackOff Error:3 PodInitializing", warning: "failed container init",
		},
		"other node": {
			image: tc.ImageReady, edit: tc.InPod("nodeSelector.disk", "ssd"), want: "Pending Unschedulable", warning: "affinity/selector",
		},
		"too large": {
			image: tc.ImageReady, edit: tc.InContainer("resources.requests.cpu", "1000"), want: "Pending Unschedulable", warning: "Insufficient cpu",
		},
		"missing claim": {
			image: tc.ImageReady, edit: mounting("persistentVolumeClaim", tc.Map{"claimName": "data"}),
			want: "Pending Unschedulable", warning: `"data" not found`,
		},
		"optional volume": {image: tc.ImageReady, edit: mounting("configMap", tc.Map{"name": "absent", "optional": true}), want: "Running ready"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pod := tc.Pod(cluster.Namespace(t), "p", test.image)
			if test.edit != nil {
				pod = tc.With(pod, test.edit)
			}
			pod = cluster.Apply(t, pod)
			awaitPod(t, pod, test.want)
			assert.Contains(t, warnings(t, pod), test.warning)
			assert.Equal(t, test.warning == "", warnings(t, pod) == "")
		})
	}
}

func TestPodStartsOnceItsNeedsAreMet(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	pod := cluster.Apply(t, tc.Pod(ns, "p", tc.ImageReady, tc.NeedsSecret("password"), tc.InPod("volumes", []tc.Map{
		{"name": "data", "persistentVolumeClaim": tc.Map{"claimName": "data"}},
		{"name": "settings", "configMap": tc.Map{"name": "settings"}},
	})))
	cluster.Apply(t, tc.New("v1", "PersistentVolume", "", ns, tc.Set("spec", tc.Map{
		"accessModes": []string{"ReadWriteOnce"}, "capacity": tc.Map{"storage": "1Gi"}, "hostPath": tc.Map{"path": "/data"},
	})))
	awaitPod(t, pod, "Pending Unschedulable")

	cluster.Apply(t, tc.Claim(ns, "data"))
	awaitPod(t, pod, "Pending ContainerCreating")
	assert.Contains(t, warnings(t, pod), `FailedMount: MountVolume.SetUp failed for volume "settings" : configmap "settings" not found`)

	cluster.Apply(t, tc.ConfigMap(ns, "settings", nil))
	awaitPod(t, pod, "Pending CreateContainerConfigError")
	assert.Contains(t, warnings(t, pod), `secret "password" not found`)

	cluster.Apply(t, tc.Secret(ns, "password", nil))
	awaitPod(t, pod, "Running ready")
}

func TestReleaseTreatAndDelete(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	first, second := cluster.Apply(t, tc.Pod(ns, "first", tc.ImageHeld)), cluster.Apply(t, tc.Pod(ns, "second", tc.ImageHeld+"-2"))
	cluster.Node().Release(ns, tc.ImageHeld)
	awaitPod(t, first, "Running ready")
	awaitPod(t, second, "Pending ContainerCreating")

	cluster.Node().Release(ns)
	awaitPod(t, second, "Running ready")

	cluster.Node().Treat(ns, tc.ImageHeld, tc.ImageCrashing)
	awaitPod(t, first, "Running CrashLoopBackOff Error:3")

	require.NoError(t, cluster.For(first).Delete(t.Context(), "first", metav1.DeleteOptions{}))
	tc.Eventually(t, "the pod is gone", func() bool { return cluster.Get(t, first) == nil })
}

func TestLogs(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	awaitPod(t, cluster.Apply(t, tc.Pod(ns, "crashing", tc.ImageCrashing)), "Running CrashLoopBackOff Error:3")
	awaitPod(t, cluster.Apply(t, tc.Pod(ns, "running", tc.ImageReady, tc.Logging("one\ntwo"))), "Running ready")
	logs := func(pod string, options corev1.PodLogOptions) (string, error) {
		result := cluster.Client().CoreV1().Pods(ns).GetLogs(pod, &options).Do(t.Context())
		text, _ := result.Raw()
		return string(text), result.Error()
	}

	text, err := logs("crashing", corev1.PodLogOptions{Previous: true, TailLines: ptr.To[int64](1)})
	require.NoError(t, err)
	assert.Equal(t, tc.CrashLog+"\n", text)

	text, err = logs("running", corev1.PodLogOptions{LimitBytes: ptr.To[int64](5)})
	require.NoError(t, err)
	assert.Equal(t, "one\nt", text)

	_, err = logs("running", corev1.PodLogOptions{Previous: true})
	require.ErrorContains(t, err, "previous terminated container")
}

func TestControllersAgreeWithTheNode(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	token := tc.New("v1", "Secret", ns, "token", tc.Set("type", corev1.SecretTypeServiceAccountToken), tc.Annotate(corev1.ServiceAccountNameKey, "default"))
	for _, test := range []struct {
		object *unstructured.Unstructured
		want   string
	}{
		{tc.Deployment(ns, "web", tc.ImageReady, 3), `"availableReplicas":3`},
		{tc.StatefulSet(ns, "db", tc.ImageReady, 2), `"availableReplicas":2`},
		{tc.DaemonSet(ns, "agent", tc.ImageReady), `"numberAvailable":1`},
		{tc.Job(ns, "good", "busybox"), `"type":"Complete"`},
		{tc.Job(ns, "bad", tc.ImageFailing), `"type":"Failed"`},
		{tc.ReplicaSet(ns, "nobody", tc.ImageReady, 1, tc.InPod("serviceAccountName", "absent")), `"type":"ReplicaFailure"`},
		{tc.CRD("example.test", "Widget", true), `"type":"Established"`},
		{token, `"token":"ZX`},
	} {
		t.Run(test.object.GetName(), func(t *testing.T) {
			t.Parallel()
			cluster.Apply(t, test.object)
			tc.Eventually(t, "it has "+test.want, func() bool {
				text, err := cluster.Get(t, test.object).MarshalJSON()
				return err == nil && strings.Contains(string(text), test.want)
			})
		})
	}
}

func TestServiceGetsReadyEndpoints(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	cluster.Apply(t, tc.Service(ns, "web"))
	cluster.Apply(t, tc.Pod(ns, "web", tc.ImageReady))
	tc.Eventually(t, "an endpoint is ready", func() bool {
		list, err := cluster.Client().DiscoveryV1().EndpointSlices(ns).List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		return len(list.Items) == 1 && len(list.Items[0].Endpoints) == 1 && *list.Items[0].Endpoints[0].Conditions.Ready
	})
}
