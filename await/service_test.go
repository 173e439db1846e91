package await_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/readywatch/pulumi-kubernetes/await"
	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

const (
	// brief stands in for timings that are seconds by default, and pause is ample time for one to run out.
	brief = 100 * time.Millisecond
	pause = time.Second
)

func TestAServiceWaitsWhileSomethingCanBackIt(t *testing.T) {
	t.Parallel()
	for name, back := range map[string]func(*rig){
		"our workload":   func(r *rig) { r.write(tc.StatefulSet(here, "web", tc.ImageHeld, 1)) },
		"a pod not ours": func(r *rig) { cluster.Apply(r.t, tc.Pod(r.ns, "web", tc.ImageHeld)) },
		"a set not ours": func(r *rig) { cluster.Apply(r.t, tc.ReplicaSet(r.ns, "web", tc.ImageHeld, 1)) },
		"an endpoint, where pods may not be listed": func(r *rig) {
			r.proxy.Inject(faultproxy.Verb("list", "watch"), faultproxy.Status(403))
			r.ready(tc.Service(here, "web")).succeeds("may not be listed")
			cluster.Apply(r.t, tc.Pod(r.ns, "web", tc.ImageUnready))
			tc.Eventually(r.t, "it is an endpoint", func() bool {
				endpoints, err := cluster.Client().CoreV1().Endpoints(r.ns).Get(r.t.Context(), "web", metav1.GetOptions{})
				return err == nil && len(endpoints.Subsets) > 0
			})
		},
		"without listing": func(r *rig) {
			r.proxy.Inject(faultproxy.Verb("list", "watch"), faultproxy.Status(403))
			r.write(tc.Deployment(here, "web", tc.ImageHeld, 1))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := parallelRig(t, await.Options{BacklogQuiet: brief, BacklogLimit: brief})
			back(r)
			w := r.ready(tc.Service(here, "web")).outlasts(pause)
			r.release()
			cluster.Node().Treat(r.ns, tc.ImageUnready, tc.ImageReady)
			w.succeeds()
		})
	}
}

func TestAServiceWaitsForAWorkloadThatIsStillArriving(t *testing.T) {
	queue := &backlog{}
	queue.busy.Store(true)
	r := parallelRig(t, await.Options{Backlog: queue, BacklogQuiet: brief, BacklogLimit: forever})
	w := r.ready(tc.Service(here, "web")).outlasts(pause)
	r.write(tc.Deployment(here, "web", tc.ImageHeld, 1))
	queue.busy.Store(false)
	w.says(`from Deployment "web"`).outlasts(pause)
	r.release()
	w.succeeds()
}

func TestAServiceThatNothingCanBackPassesWithAWarning(t *testing.T) {
	t.Parallel()
	for want, prepare := range map[string]func(*rig){
		"were not awaited. Resources that depend on it may start early": func(*rig) {},
		`Deployment "wep", with the labels app=wep`: func(r *rig) {
			r.write(tc.Deployment(here, "db", tc.ImageHeld, 0))
			r.write(tc.Deployment(here, "wep", tc.ImageHeld, 0))
		},
		`pod "webb", with the labels app=webb`: func(r *rig) { cluster.Apply(r.t, tc.Pod(r.ns, "webb", tc.ImageHeld)) },
		"which matches but runs no pods":       func(r *rig) { r.write(tc.Deployment(here, "web", tc.ImageHeld, 0)) },
		`which is in namespace "other"`:        func(r *rig) { r.Wrote(tc.Deployment("other", "web", tc.ImageHeld, 1)) },
		"may start early":                      func(r *rig) { r.ready(tc.Job(here, "web", tc.ImageFinished)).succeeds() },
	} {
		t.Run(want, func(t *testing.T) {
			queue := &backlog{}
			queue.busy.Store(true) // the limit holds even so
			r := parallelRig(t, await.Options{Backlog: queue, BacklogLimit: brief})
			prepare(r)
			r.ready(tc.Service(here, "web")).succeeds("selector app=web", want)
		})
	}
}

func TestASiblingThatMatchesSparesTheWarning(t *testing.T) {
	r := parallelRig(t, await.Options{BacklogQuiet: brief})
	r.Expect("chart", tc.Deployment("", "web", tc.ImageReady, 1))
	service := r.write(tc.Service(here, "web"))
	r.start(t.Context(), r.Ready, await.Request{Object: service, Group: "chart"}).succeeds()
	r.start(t.Context(), r.Ready, await.Request{Object: service, Group: "other"}).succeeds("selector")
}

func TestAServiceDoesNotOutwaitItsFailedWorkload(t *testing.T) {
	r := parallelRig(t, await.Options{})
	deployment := r.ready(tc.Deployment(here, "web", tc.ImageInvalid, 1))
	service := r.ready(tc.Service(here, "web"))
	deployment.fails("is invalid")
	service.succeeds(`Deployment "web" failed`)
}

func TestEndpointsOfAnEarlierSelectorDoNotCount(t *testing.T) {
	r := parallelRig(t, await.Options{})
	r.ready(tc.Pod(here, "blue", tc.ImageReady)).succeeds()
	r.write(tc.Deployment(here, "green", tc.ImageHeld, 1))
	blue := r.ready(tc.Service(here, "web", tc.Set("spec.selector.app", "blue"))).succeeds()
	r.ready(tc.Service(here, "web", tc.Set("spec.selector.app", "blue"))).succeeds()

	// This is how the write's response looks before the endpoint controller has seen it.
	green := tc.With(blue, tc.Set("spec.selector.app", "green"))
	w := r.start(t.Context(), r.Ready, await.Request{Object: green}).outlasts(pause)
	r.write(tc.Service(here, "web", tc.Set("spec.selector.app", "green")))
	r.release()
	w.succeeds()
}

func TestALoadBalancerNeedsItsAddress(t *testing.T) {
	r := parallelRig(t, await.Options{BacklogQuiet: brief})
	r.write(tc.Deployment(here, "web", tc.ImageReady, 1))
	w := r.ready(tc.Service(here, "web", tc.Set("spec.type", "LoadBalancer"))).says("no load balancer address").outlasts(pause)
	r.setStatus(w.written, address)
	w.succeeds()
}

func TestInAJamServicesYieldAndWorkloadsAdvise(t *testing.T) {
	queue := &backlog{}
	r := parallelRig(t, await.Options{Backlog: queue, JamAfter: brief})
	deployment := r.ready(tc.Deployment(here, "web", tc.ImageReady, 1, tc.NeedsSecret("key")))
	service := r.ready(tc.Service(here, "web")).outlasts(pause)

	queue.blocked.Store(true)
	service.succeeds("no ready endpoint", advice)
	deployment.says(advice).outlasts(pause)
	r.write(tc.Secret(here, "key", nil))
	deployment.succeeds()
	_, _, hints := deployment.said()
	assert.Equal(t, []string{advice}, hints)
}

// An unavailable APIService upsets discovery for the whole cluster, so this one exists only in the request.
func TestAnAPIServiceWaitsOnlyWhileItsServiceCanBeBacked(t *testing.T) {
	r := parallelRig(t, await.Options{BacklogQuiet: brief, CheckAfter: forever})
	r.proxy.Inject(faultproxy.Resource("apiservices"), faultproxy.Hang)
	api := await.Request{Object: tc.New("apiregistration.k8s.io/v1", "APIService", "", "v1.example.test",
		tc.Set("metadata.resourceVersion", "1"), tc.Set("spec.service", tc.Map{"namespace": r.ns, "name": "api"}))}

	r.start(t.Context(), r.Ready, api).succeeds("/api does not exist")
	r.write(tc.Service(here, "api"))
	r.start(t.Context(), r.Ready, api).succeeds("selector app=api")
	r.write(tc.Deployment(here, "api", tc.ImageHeld, 1))
	r.start(t.Context(), r.Ready, api).says("not available yet").outlasts(pause)
}
