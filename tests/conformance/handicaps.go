package conformance

import (
	"net/http"
	"strconv"
	"time"

	fp "github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

const refusal = `permission|forbidden`

// confine leaves the provider only the rights that a Role in its namespace can give.
func (t *trial) confine() {
	clusterWide := func(r fp.Request) bool { return r.Resource != "" && r.Namespace != t.ns }
	t.proxy.Inject(clusterWide, fp.Status(http.StatusForbidden))
}

func withoutDiagnostics(fault fp.Fault) func(*trial) {
	return func(t *trial) {
		t.proxy.Inject(fp.Resource("pods", "events", "replicasets"), fault)
		t.up(t.deployment(tc.ImageHeld)).waits().lasts(hold).after(t.release).succeedsAt(rolledOut(1, 1)...)
	}
}

// handicaps keep from the provider some of what a verdict or an explanation draws on.
var handicaps = []Scenario{
	{Name: "no-list-or-watch-permission/one-hint", run: func(t *trial) {
		forbid("list", "watch")(t)
		first, second := t.up(t.deployment(tc.ImageHeld)), t.up(tc.Deployment(t.ns, "second", tc.ImageHeld, 1))
		second.waits().after(t.release).succeeds()
		first.succeeds()
		hints := t.provider().Logs().Lasting().Where(func(l plugin.Log) bool { return mentions(l.Message, `list|watch`) })
		t.expect(len(hints) == 1, "%d hints about the permission, not one: %s", len(hints), hints)
	}},
	{Name: "no-list-or-watch-permission/service", run: func(t *trial) {
		forbid("list", "watch")(t)
		t.ensure(t.deployment(tc.ImageReady))
		t.up(tc.Service(t.ns, app)).succeeds()
	}},
	{Name: "no-watch-permission/service", run: func(t *trial) {
		forbid("watch")(t)
		t.ensure(t.deployment(tc.ImageHeld, skipAwait))
		endpointArrives(t, t.up(tc.Service(t.ns, app)).waits())
	}},
	{Name: "no-cluster-wide-permission/workload", run: func(t *trial) {
		t.confine()
		workload := t.up(t.deployment(tc.ImageHeld)).written()
		endpointArrives(t, t.up(tc.Service(t.ns, app)).waits()).neverSaid(refusal)
		t.destroy(workload.succeeds().neverSaid(refusal).object).deleted()
	}},
	{Name: "no-cluster-wide-permission/custom-resource", run: func(t *trial) {
		t.confine()
		t.up(t.widget()).through(conditions(1, "Ready=False"), conditions(1, "Ready=True"))
	}},
	{Name: "no-cluster-wide-permission/late-binding-claim", run: func(t *trial) {
		t.confine()
		t.given(t.lateBindingClass())
		t.up(t.claim()).succeeds()
	}},
	{Name: "diagnostics-forbidden", run: withoutDiagnostics(fp.Status(http.StatusForbidden))},
	{Name: "diagnostics-unanswered", run: withoutDiagnostics(fp.Hang)},
	{Name: "pod-logs-unanswered", run: func(t *trial) {
		t.proxy.Inject(func(r fp.Request) bool { return r.Subresource == "log" }, fp.Hang)
		t.becomes(tc.ImageCrashing)()
		t.up(t.deployment(tc.ImageReady)).says(exitCode).after(t.becomes(tc.ImageReady)).succeedsAt(rolledOut(1, 1)...)
	}},
	{Name: "dead-watches/service", Target: deadWatchTarget, run: func(t *trial) {
		t.killWatches()
		t.ensure(t.deployment(tc.ImageHeld, skipAwait))
		endpointArrives(t, t.up(tc.Service(t.ns, app)).waits())
	}},
	{Name: "dead-watches/explanation", run: func(t *trial) {
		t.killWatches()
		t.becomes(tc.ImageHeld)()
		t.up(t.deployment(tc.ImageReady)).waits().after(t.becomes(tc.ImageCrashing)).says(crashFacts...)
	}},
	{Name: "dead-watches/forty-waits", Target: deadWatchTarget, run: func(t *trial) {
		t.killWatches()
		var ops []*operation
		for i := range 40 {
			ops = append(ops, t.up(tc.Pod(t.ns, "pod-"+strconv.Itoa(i), tc.ImageHeld)))
		}
		ops[0].waits().after(t.release)
		var slowest time.Duration
		for _, op := range ops {
			op.succeeds().left(podReady)
			slowest = max(slowest, t.result.Time)
		}
		t.result.Time = slowest
	}},
}
