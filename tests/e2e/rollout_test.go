package e2e

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// promptly is far below any timeout of the provider's or the engine's, yet within reach of a loaded machine.
const promptly = 15 * time.Second

func TestTwelveDeploymentsReturnOnlyWhenAvailable(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"one at a time": {"--parallel=1"}, "default": nil} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stack, ns := newStack(t)
			rollOutTwelve(t, stack, ns, "v1", apitype.OpCreate, flags)
			rollOutTwelve(t, stack, ns, "v2", apitype.OpUpdate, flags)
		})
	}
}

// rollOutTwelve lets a Deployment's pods start only once it is seen waiting for them.
func rollOutTwelve(t *testing.T, stack *pulumicli.Stack, ns, version string, op apitype.OpType, flags []string) {
	var resources []pulumicli.Resource
	held := map[string]string{}
	for i := range 12 {
		image := fmt.Sprintf("%s-%s-app%d", tc.ImageHeld, version, i)
		resource := pulumicli.Object(tc.Deployment(ns, fmt.Sprint("app", i), image, 5))
		resources, held[resource.Name] = append(resources, resource), image
	}
	stack.Declare(resources...)

	run := stack.StartUp(flags...)
	run.Until("every Deployment had waited", func() bool {
		events := run.Events()
		maps.DeleteFunc(held, func(name, image string) bool {
			require.False(t, events.Finished(name), "%s returned with none of its new pods available", name)
			waiting := len(events.Statuses().About(name)) > 0
			if waiting {
				cluster.Node().Release(ns, image)
			}
			return waiting
		})
		return len(held) == 0
	})
	result := run.Wait().Succeeded()

	assert.Empty(t, result.Warnings())
	assert.Contains(t, result.Output, "0/5 updated pods available")
	state, steps := stack.State(), result.Steps()
	for _, resource := range resources {
		assert.Equal(t, []apitype.OpType{op}, steps[resource.Name])
		assertRolledOut(t, state.Resource(resource.Name).Outputs, 5)
		statuses := result.Statuses().About(resource.Name)
		assert.NotRegexp(t, "[0-4]/5|waiting", statuses[len(statuses)-1].Text, "the line that stays in a CI log")
	}
}

func TestCrashingImageFailsEveryTime(t *testing.T) {
	t.Parallel()
	stack, ns := newStack(t)
	healthy := tc.Deployment(ns, "web", tc.ImageReady, 2)
	stack.Declare(pulumicli.Object(healthy))
	stack.Up().Succeeded()

	crashing := pulumicli.Object(tc.Deployment(ns, "web", tc.ImageCrashing, 2))
	stack.Declare(crashing.With("customTimeouts", pulumicli.Map{"update": promptly.String()}))
	for range 2 {
		result := stack.Up()
		failure := onlyError(t, result)
		assertSays(t, failure, "web", "CrashLoopBackOff", fmt.Sprint("code ", tc.CrashExitCode), tc.CrashLog)
		assert.Contains(t, result.Statuses().String(), "CrashLoopBackOff")

		pods, err := cluster.Client().CoreV1().Pods(ns).List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		require.Len(t, pods.Items, 3)
		for _, pod := range pods.Items {
			if pod.Spec.Containers[0].Image == tc.ImageCrashing {
				assert.Contains(t, failure, pod.Name)
			} else {
				assert.True(t, pod.Status.ContainerStatuses[0].Ready)
				assert.NotContains(t, failure, pod.Name)
			}
		}
	}

	stack.Declare(pulumicli.Object(healthy))
	stack.Up().Succeeded()
	assertRolledOut(t, cluster.Get(t, healthy).Object, 2)
}

func TestUnchangedProgramWritesNothing(t *testing.T) {
	t.Parallel()
	stack, ns, proxy := newProxiedStack(t)
	settings := pulumicli.Object(tc.ConfigMap(ns, "", map[string]string{"mode": "fast"})).Named("settings")
	stack.Declare(
		settings,
		pulumicli.Object(tc.Secret(ns, "password", map[string]string{"password": "correct horse"})),
		pulumicli.Object(tc.Deployment(ns, "web", tc.ImageReady, 2,
			tc.InContainer("envFrom", []tc.Map{{"configMapRef": tc.Map{"name": settings.Ref("metadata", "name")}}}),
			tc.InContainer("ports", []tc.Map{{"containerPort": 80}}),
			tc.InContainer("resources.limits", tc.Map{"cpu": "0.5", "memory": "1024Mi"}))), // the server respells both
		pulumicli.Object(tc.Service(ns, "web")),
		pulumicli.Object(tc.StatefulSet(ns, "db", tc.ImageReady, 1)),
		pulumicli.Object(tc.Job(ns, "migrate", tc.ImageFinished)),
		pulumicli.Object(tc.New("rbac.authorization.k8s.io/v1", "ClusterRole", "", ns)),
	)
	stack.Preview().Succeeded()
	require.Empty(t, proxy.Requests(faultproxy.Writes), "a preview wrote")
	stack.Up().Succeeded()

	since := faultproxy.Not(faultproxy.OpenedBefore(time.Now()))
	result := stack.Up("--refresh", "--expect-no-changes", "--skip-preview=false").Succeeded()
	assert.Empty(t, result.Warnings())
	assert.Empty(t, proxy.Requests(since.And(faultproxy.Writes)))
	assert.NotEmpty(t, proxy.Requests(since.And(faultproxy.Resource("deployments"))), "the refresh read nothing")
}

func TestInterruptedWaitIsRecordedAndResumed(t *testing.T) {
	t.Parallel()
	stack, ns := newStack(t)
	object := tc.Deployment(ns, "web", tc.ImageHeld, 1)
	web := pulumicli.Object(object)
	stack.Declare(web)

	run := stack.StartUp()
	untilWaiting(run, web)
	pressed := time.Now()
	run.Interrupt()
	took := run.Wait().Failed().Ended.Sub(pressed)
	t.Logf("the CLI returned %s after Ctrl-C", took)
	assert.Less(t, took, promptly)

	state := stack.State()
	assert.Empty(t, state.PendingOperations)
	require.NotNil(t, state.Resource(web.Name))
	assert.EqualValues(t, ns+"/web", state.Resource(web.Name).ID)
	uid := cluster.Get(t, object).GetUID()

	run = stack.StartUp()
	untilWaiting(run, web)
	cluster.Node().Release(ns)
	run.Wait().Succeeded()
	assert.Equal(t, uid, cluster.Get(t, object).GetUID())
	assertRolledOut(t, stack.State().Resource(web.Name).Outputs, 1)

	stack.Destroy().Succeeded()
	assert.Nil(t, cluster.Get(t, object))
	pods, err := cluster.Client().CoreV1().Pods(ns).List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	assert.Empty(t, pods.Items, "the destroy did not wait for the pods")
}
