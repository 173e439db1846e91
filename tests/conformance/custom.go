package conformance

import (
	"time"

	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// through plays a controller that reports each status in turn. The operation
// must outlast all but the last, and succeed on that.
func (op *operation) through(statuses ...fields) *operation {
	op.written()
	for _, status := range statuses[:len(statuses)-1] {
		op.t.setStatus(op.object, status)
		op.lasts(hold)
	}
	op.t.setStatus(op.object, statuses[len(statuses)-1])
	return op.succeeds()
}

// observed adds a top-level observedGeneration to a status.
func observed(generation int, status fields) fields {
	status["observedGeneration"] = generation
	return status
}

// resized updates a Widget that has a status for its first generation.
func resized(t *trial, status fields, edits ...tc.Edit) *operation {
	t.setStatus(t.ensure(t.widget(skipAwait)), status)
	return t.up(tc.With(t.widget(edits...), tc.Set("spec.size", 2)))
}

var customResources = []Scenario{
	{Name: "ready", run: func(t *trial) {
		t.up(t.widget()).through(conditions(1, "Ready=False"), conditions(1, "Ready=True")).quietly()
	}},
	{Name: "no-status-yet", run: func(t *trial) { t.up(t.widget()).waits().through(conditions(1, "Ready=True")).quietly() }},
	{Name: "reconciling", run: func(t *trial) {
		t.up(t.widget()).through(conditions(1, "Reconciling=True"), conditions(1, "Reconciling=False"))
	}},
	{Name: "slow-controller", run: func(t *trial) {
		op := t.up(t.widget()).written()
		t.setStatus(op.object, conditions(1, "Ready=False"))
		op.lasts(12 * time.Second).says(`as the controller says`).through(conditions(1, "Ready=True"))
	}},
	{Name: "stalled", run: func(t *trial) {
		op := t.up(t.widget()).written()
		t.setStatus(op.object, conditions(1, "Stalled=True"))
		op.fails(`as the controller says`).tracked()
	}},
	{Name: "stale-status", run: func(t *trial) {
		resized(t, observed(1, conditions(0, "Ready=True"))).waits().through(observed(2, conditions(0, "Ready=True")))
	}},
	{Name: "stale-condition", run: func(t *trial) {
		resized(t, conditions(1, "Ready=True")).waits().through(conditions(2, "Ready=True"))
	}},
	{Name: "stale-stalled", run: func(t *trial) {
		resized(t, conditions(1, "Stalled=True")).waits().through(conditions(2, "Ready=True"))
	}},
	{Name: "unrecognised-conditions", run: func(t *trial) { t.up(t.widget()).through(conditions(1, "Shiny=False")).quietly() }},
	{Name: "no-controller", run: func(t *trial) {
		first := t.up(t.widget()).succeeds().warned(`controller|status`)
		second := t.up(t.widget(tc.Set("metadata.name", "second"))).succeeds()
		t.expect(second.ended.Sub(second.began) < first.ended.Sub(first.began)-hold, "the second object was not spared the delay")
	}},
	{Name: "kind-without-conditions", run: func(t *trial) { t.up(t.gadget()).succeeds().quietly() }},
	{Name: "refresh-does-not-judge", run: func(t *trial) {
		t.setStatus(t.up(t.widget()).through(conditions(1, "Ready=True")).object, conditions(1, "Ready=False"))
		t.expect(len(t.refresh(t.widget()).succeeds().resource.InitErrors) == 0, "refresh reported the object unhealthy")
	}},
}

func (t *trial) gateway(kind string, edits ...tc.Edit) object {
	return tc.New(gatewayGroup+"/v1", kind, t.ns, app, edits...)
}

// parents is the status of a route whose parents a and b report these conditions.
func parents(a, b fields) fields {
	a["parentRef"], b["parentRef"] = fields{"name": "a"}, fields{"name": "b"}
	return fields{"parents": []fields{a, b}}
}

var gatewayAPI = []Scenario{
	{Name: "class", run: func(t *trial) {
		t.up(tc.New(gatewayGroup+"/v1", "GatewayClass", "", t.ns)).
			through(conditions(1, "Accepted=Unknown"), conditions(1, "Accepted=True"))
	}},
	{Name: "gateway", run: func(t *trial) {
		t.up(t.gateway("Gateway")).
			through(conditions(1, "Accepted=True", "Programmed=False"), conditions(1, "Accepted=True", "Programmed=True"))
	}},
	{Name: "stale-conditions", run: func(t *trial) {
		t.up(t.gateway("Gateway")).through(conditions(1, "Accepted=True", "Programmed=True"))
		t.up(t.gateway("Gateway", tc.Set("spec.gatewayClassName", "other"))).waits().
			through(conditions(2, "Accepted=True", "Programmed=True"))
	}},
	{Name: "route", run: func(t *trial) {
		fine := func() fields { return conditions(1, "Accepted=True", "ResolvedRefs=True") }
		t.up(t.gateway("HTTPRoute", tc.Set("spec.parentRefs", []fields{{"name": "a"}, {"name": "b"}}))).through(
			parents(fine(), conditions(1, "Accepted=False", "ResolvedRefs=True")),
			parents(fine(), conditions(1, "Accepted=True", "ResolvedRefs=False")),
			parents(fine(), fine()))
	}},
}
