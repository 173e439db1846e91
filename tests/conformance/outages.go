package conformance

import (
	"net/http"
	"time"

	fp "github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

const gone = `delet|gone|removed|no longer|not found|replaced`

// outages are the faults that call for a scenario of their own.
var outages = []Scenario{
	{Name: "api-server-restart", alone: true, run: func(t *trial) {
		deletion := t.destroy(t.ensure(t.configMap("old", pinned))).waits()
		wait := t.up(tc.Pod(t.ns, app, tc.ImageReady, tc.InPod("nodeName", "elsewhere"))).waits()
		write := make(chan error, 1)
		resource := t.provider().Resource("during")
		time.AfterFunc(bite, func() { // by when the server has stopped
			_, err := resource.Up(t.configMap("during").Object)
			write <- err
		})
		t.must(t.cluster.RestartAPIServer(t.ctx))
		wait.lasts(0)
		t.unpin(deletion.lasts(0).object)
		t.setStatus(wait.object, fields{"phase": "Running", "conditions": []fields{{"type": "Ready", "status": "True"}}})
		deletion.deleted()
		err := receive(t, write, "stuck: no verdict on the write")
		t.expect(err == nil, "the write failed: %v", err)
		wait.succeeds()
	}},
	{Name: "stale-list/shows-the-old-generation-ready", run: func(t *trial) {
		t.serveListsAsOf(t.live(t.ensure(t.deployment(tc.ImageReady))))
		t.nextRun()
		op := t.up(t.deployment(tc.ImageHeld)).waits()
		forceRelist(t)
		op.lasts(hold).after(t.release).succeedsAt(rolledOut(2, 1)...)
	}},
	{Name: "outage-past-the-timeout/wait", run: func(t *trial) {
		t.connect()
		t.timeout = limit
		op := t.up(t.deployment(tc.ImageHeld)).written()
		t.sleep(bite) // for the write's reply to arrive
		t.proxy.Blackhole()
		op.timesOut().tracked()
	}},
	{Name: "outage-past-the-timeout/write", run: func(t *trial) {
		t.connect()
		t.proxy.Inject(fp.Writes, fp.Hang)
		t.timeout = limit
		t.up(t.configMap(app)).timesOut()
	}},
	{Name: "outage-past-the-timeout/delete", run: func(t *trial) {
		t.config["deleteUnreachable"] = true // which is not for a cluster that has answered
		o := t.ensure(t.configMap(app))
		t.proxy.Inject(fp.All, fp.Status(http.StatusServiceUnavailable))
		t.timeout = limit
		t.destroy(o).timesOut().tracked()
	}},
	{Name: "deleted-under-the-wait/watching", run: func(t *trial) { deletedUnderTheWait(t, func(object) {}) }},
	{Name: "deleted-under-the-wait/dead-watches", run: func(t *trial) {
		t.killWatches()
		deletedUnderTheWait(t, func(object) {})
	}},
	{Name: "deleted-under-the-wait/ready-namesake", run: func(t *trial) {
		t.killWatches()
		deletedUnderTheWait(t, func(o object) {
			t.given(tc.With(o, tc.Set("spec.replicas", 0)))
			forceRelist(t)
		})
	}},
}

func deletedUnderTheWait(t *trial, then func(object)) {
	op := t.up(t.deployment(tc.ImageHeld)).waits()
	t.discard(op.object)
	then(op.object)
	op.fails(gone)
}
