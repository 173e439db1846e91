package conformance

import (
	"time"

	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

var (
	noSelector = tc.Set("spec", fields{"ports": []fields{{"port": 80}}})
	headless   = tc.Set("spec.clusterIP", "None")
)

// endpointArrives releases the pods behind a Service that is waiting.
func endpointArrives(t *trial, op *operation) *operation {
	t.release()
	t.reaches(t.any("discovery.k8s.io/v1", "EndpointSlice"), `"ready":true`)
	return op.succeeds()
}

func addressArrives(t *trial, op *operation) {
	t.setStatus(op.object, addressed)
	op.succeeds()
}

// needsNoEndpoint requires a Service to pass although its pods are not ready.
func needsNoEndpoint(edits ...tc.Edit) func(*trial) {
	return func(t *trial) {
		t.given(t.deployment(tc.ImageHeld))
		t.up(tc.Service(t.ns, app, edits...)).succeeds().quietly()
	}
}

var services = []Scenario{
	{Name: "pods-exist", run: func(t *trial) {
		t.given(t.deployment(tc.ImageHeld))
		t.onlyPod()
		// Beyond the ten seconds for which a Service with no backend may wait.
		endpointArrives(t, t.up(tc.Service(t.ns, app)).written().lasts(12*time.Second)).quietly()
	}},
	{Name: "workload-arrives-alongside", run: func(t *trial) {
		t.connect()
		op := t.up(tc.Service(t.ns, app))
		t.up(t.deployment(tc.ImageHeld))
		endpointArrives(t, op.waits()).quietly()
	}},
	{Name: "workload-has-no-pods-yet", run: func(t *trial) {
		t.ensure(t.deployment(tc.ImageHeld, skipAwait, tc.InPod("serviceAccountName", "late")))
		op := t.up(tc.Service(t.ns, app)).waits()
		t.given(tc.New("v1", "ServiceAccount", t.ns, "late"))
		endpointArrives(t, op)
	}},
	{Name: "nothing-can-back-it", run: func(t *trial) {
		t.ensure(tc.Deployment(t.ns, "webb", tc.ImageReady, 1))
		t.up(tc.Service(t.ns, app)).succeeds().warned(`app\W+web\b`, `webb`)
	}},
	{Name: "workload-wants-no-pods", run: func(t *trial) {
		t.ensure(tc.Deployment(t.ns, app, tc.ImageReady, 0))
		t.up(tc.Service(t.ns, app)).succeeds()
	}},
	{Name: "load-balancer", run: func(t *trial) {
		t.ensure(t.deployment(tc.ImageReady))
		addressArrives(t, t.up(tc.Service(t.ns, app, loadBalancer)).waits())
	}},
	{Name: "load-balancer-before-endpoints", run: func(t *trial) {
		t.ensure(t.deployment(tc.ImageHeld, skipAwait))
		op := t.up(tc.Service(t.ns, app, loadBalancer)).written()
		t.setStatus(op.object, addressed)
		endpointArrives(t, op.waits())
	}},
	{Name: "load-balancer-without-selector", run: func(t *trial) {
		addressArrives(t, t.up(tc.Service(t.ns, app, noSelector, loadBalancer)).waits())
	}},
	{Name: "headless", run: needsNoEndpoint(headless)},
	{Name: "without-selector", run: needsNoEndpoint(noSelector)},
	{Name: "external-name", run: needsNoEndpoint(tc.Set("spec", fields{"type": "ExternalName", "externalName": "db.example.test"}))},
}

// backedIngress makes all that [trial.ingress] needs but an address, and returns it.
func (t *trial) backedIngress() object {
	t.given(tc.Service(t.ns, "backend"), tc.Deployment(t.ns, "backend", tc.ImageReady, 1))
	return t.ingress()
}

var ingresses = []Scenario{
	{Name: "address", run: func(t *trial) {
		op := t.up(t.backedIngress()).waits()
		addressArrives(t, op)
		op.quietly()
	}},
	{Name: "missing-backend", run: func(t *trial) {
		addressArrives(t, t.up(t.ingress()).waits().says(`service.*backend|backend.*service`))
	}},
}
