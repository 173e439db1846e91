package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func TestServicesDeclaredFirstDoNotStarveTheSecret(t *testing.T) {
	t.Parallel()
	for _, slots := range []int{1, 8, 32} {
		t.Run(fmt.Sprint(slots, " slots"), func(t *testing.T) {
			t.Parallel()
			stack, ns := newStack(t)
			gate := stack.Gate()
			secret := pulumicli.Object(tc.Secret(ns, "password", map[string]string{"password": sensitive}, behind(gate)))
			var services, deployments []pulumicli.Resource
			for i := range 10 {
				name := fmt.Sprint("app", i)
				services = append(services, pulumicli.Object(tc.Service(ns, name)))
				deployments = append(deployments,
					pulumicli.Object(tc.Deployment(ns, name, tc.ImageReady, 1, tc.NeedsSecret(secret.Ref("metadata", "name")))))
			}
			stack.Declare(append(append(services, secret), deployments...)...)

			run := stack.StartUp(fmt.Sprint("--parallel=", slots))
			run.Until("the Services had taken the slots", func() bool {
				steps, begun := run.Events().Steps(), 0
				for _, service := range services {
					begun += len(steps[service.Name])
				}
				return begun >= min(slots, len(services))
			})
			run.Open(gate)
			run.Wait().Succeeded()

			state := stack.State()
			for _, deployment := range deployments {
				assertRolledOut(t, state.Resource(deployment.Name).Outputs, 1)
			}
		})
	}
}

func TestDependentOfAServiceStartsOnlyWithAReadyEndpoint(t *testing.T) {
	t.Parallel()
	stack, ns := newStack(t)
	service, client := pulumicli.Object(tc.Service(ns, "web")), tc.ConfigMap(ns, "client", map[string]string{})
	stack.Declare(service, pulumicli.Object(tc.Deployment(ns, "web", tc.ImageHeld, 1)), pulumicli.Object(client).After(service))

	run := stack.StartUp()
	untilWaiting(run, service)
	time.Sleep(12 * time.Second) // longer than a Service that nothing backs may wait
	require.Nil(t, cluster.Get(t, client), "the dependent started with no endpoint ready")

	cluster.Node().Release(ns)
	assert.Empty(t, run.Wait().Succeeded().Warnings())
	assert.NotNil(t, cluster.Get(t, client))
}

func TestServiceThatNothingBacksNamesTheNearestMiss(t *testing.T) {
	t.Parallel()
	stack, ns := newStack(t)
	deployment := pulumicli.Object(tc.Deployment(ns, "web", tc.ImageReady, 1))
	service := pulumicli.Object(tc.Service(ns, "front", tc.Set("spec.selector.app", "wbe")))
	stack.Declare(deployment, service.After(deployment))
	assertSays(t, stack.Up().Succeeded().Warnings().About(service.Name).String(), "app=wbe", "web", "may start")
}

func TestJammedWorkloadSaysWhatIsQueued(t *testing.T) {
	t.Parallel()
	stack, ns := newStack(t)
	gate := stack.Gate()
	web := pulumicli.Object(tc.Deployment(ns, "web", tc.ImageReady, 1, tc.NeedsSecret("password")))
	secret := pulumicli.Object(tc.Secret(ns, "password", map[string]string{"password": sensitive}, behind(gate)))
	stack.Declare(web, secret)

	run := stack.StartUp("--parallel=1")
	untilWaiting(run, web)
	run.Open(gate)
	run.UntilSaid("slots are full")
	require.False(t, run.Events().Finished(web.Name), "a workload yielded")
	run.Interrupt()
	assertSays(t, run.Wait().Failed().Messages().About(web.Name).String(), `secret "password" not found`, secret.Name, "dependsOn")

	secret = pulumicli.Object(tc.Secret(ns, "password", map[string]string{"password": sensitive}))
	stack.Declare(web.After(secret), secret)
	stack.Up("--parallel=1").Succeeded()
}

func TestCrashingDeploymentIsRepairedWithOneSlot(t *testing.T) {
	t.Parallel()
	stack, ns := newStack(t)
	service, crashing := pulumicli.Object(tc.Service(ns, "web")), pulumicli.Object(tc.Deployment(ns, "web", tc.ImageCrashing, 2))
	gate := stack.Gate()
	stack.Declare(crashing, pulumicli.Object(tc.Service(ns, "web", behind(gate))))
	run := stack.StartUp()
	run.UntilSaid("CrashLoopBackOff")
	run.Open(gate)
	untilWaiting(run, service)
	run.Interrupt()
	run.Wait().Failed()

	// The Service takes the only slot, and waits for pods that only the queued fix can mend.
	gate = stack.Gate()
	fixed := tc.Deployment(ns, "web", tc.ImageReady, 2, behind(gate))
	stack.Declare(service, pulumicli.Object(fixed))
	run = stack.StartUp("--parallel=1")
	untilWaiting(run, service)
	run.Open(gate)
	assertSays(t, run.Wait().Succeeded().Warnings().About(service.Name).String(), "slots are full", crashing.Name)
	assertRolledOut(t, cluster.Get(t, fixed).Object, 2)
}

func TestJammedCustomResourceYields(t *testing.T) {
	t.Parallel()
	stack, ns := newStack(t)
	group := ns + ".example.test"

	certificate := tc.New(group+"/v1", "Certificate", ns, "site")
	pending := tc.With(certificate, tc.Set("status.conditions", []tc.Map{
		{"type": "Ready", "status": "False", "reason": "IssuerNotFound", "observedGeneration": 1},
	}))
	// As a controller would, mark it pending as soon as it exists.
	markPending := func() error {
		return retry.OnError(wait.Backoff{Duration: time.Second / 10, Steps: 1800}, apierrors.IsNotFound, func() error {
			_, err := cluster.For(pending).ApplyStatus(t.Context(), pending.GetName(), pending, metav1.ApplyOptions{FieldManager: "controller"})
			return err
		})
	}
	result, err := stack.Automation(func(ctx *pulumi.Context) error {
		definition, err := pulumicli.Register(ctx, tc.CRD(group, "Certificate", true))
		if err != nil {
			return err
		}
		if _, err := pulumicli.Register(ctx, certificate, pulumi.DependsOn([]pulumi.Resource{definition})); err != nil {
			return err
		}
		if err := markPending(); err != nil {
			return err
		}
		_, err = pulumicli.Register(ctx, tc.ConfigMap(ns, "issuer", map[string]string{}))
		return err
	}).Up(t.Context(), optup.Parallel(1))
	require.NoError(t, err)
	assertSays(t, result.StdOut, "warning", "IssuerNotFound", "slots are full", "configmap-issuer")
}
