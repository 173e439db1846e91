package conformance

import (
	"strconv"
	"time"

	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// limit is the timeout of operations that are meant to run out of time.
const limit = 8 * time.Second

func timeoutSeconds(d time.Duration) tc.Edit {
	return tc.Annotate("pulumi.com/timeoutSeconds", strconv.Itoa(int(d.Seconds())))
}

// everyWorkload returns one object of each kind that runs pods.
func (t *trial) everyWorkload(image string) []object {
	return []object{
		t.deployment(image),
		tc.ReplicaSet(t.ns, "replicas", image, 1),
		replicationController(t.ns, "controller", image, 1),
		tc.StatefulSet(t.ns, "stateful", image, 1),
		tc.DaemonSet(t.ns, "daemon", image),
		tc.Job(t.ns, "job", image),
		tc.Pod(t.ns, "pod", image),
	}
}

// upEveryKind starts an operation on each kind of object that can be kept from getting ready.
func (t *trial) upEveryKind(edits ...tc.Edit) (ops []*operation) {
	t.connect()
	others := []object{tc.Service(t.ns, app, loadBalancer), t.ingress(), t.claim(), t.widget(), t.gateway("Gateway")}
	for _, o := range append(t.everyWorkload(tc.ImageHeld), others...) {
		ops = append(ops, t.up(tc.With(o, edits...)))
	}
	return ops
}

func (t *trial) everyKindTimesOut(edits ...tc.Edit) {
	for _, op := range t.upEveryKind(edits...) {
		op.timesOut().tracked()
	}
}

func (t *trial) noKindWaits(edits ...tc.Edit) {
	for _, op := range t.upEveryKind(edits...) {
		op.succeeds()
	}
}

var timeouts = []Scenario{
	{Name: "annotation", run: func(t *trial) { t.everyKindTimesOut(timeoutSeconds(limit)) }},
	{Name: "custom-timeouts-win", run: func(t *trial) {
		t.timeout = limit
		t.everyKindTimesOut(timeoutSeconds(time.Second))
	}},
	{Name: "update", run: func(t *trial) {
		t.ensure(t.deployment(tc.ImageReady))
		t.up(t.deployment(tc.ImageHeld, timeoutSeconds(limit))).timesOut().tracked()
	}},
	{Name: "deletion", run: func(t *trial) {
		t.destroy(t.ensure(t.configMap(app, pinned, timeoutSeconds(limit)))).timesOut().tracked()
	}},
	{Name: "busy-object", run: func(t *trial) {
		t.connect()
		op := t.up(tc.Job(t.ns, app, tc.ImageHeld, timeoutSeconds(limit))).written()
		for tick := 0; !op.over(); tick++ {
			t.expect(time.Since(op.began) < limit+Patience, "stuck: each change to the object restarts the timeout")
			t.patch(op.object, fields{"metadata": fields{"labels": fields{"tick": strconv.Itoa(tick)}}})
			t.sleep(bite)
		}
		op.timesOut()
	}},
	{Name: "cancel", run: func(t *trial) {
		o := t.up(t.deployment(tc.ImageHeld)).waits().cancelled().object
		t.nextRun()
		t.up(o).lasts(hold).after(t.release).succeedsAt(count("availableReplicas", 1))
	}},
}

var replaceUnready = tc.Annotate("pulumi.com/replaceUnready", "true")

// replacedIfUnready takes an object whose image is [tc.ImageReady].
func replacedIfUnready(t *trial, o object, broken, healthy string) {
	t.becomes(broken)()
	t.timeout = limit
	first := t.up(o).fails().tracked().final
	t.becomes(tc.ImageHeld)() // so that the first object does not recover, whatever its kind
	t.timeout = 0
	op := t.up(o)
	t.eventually(func() bool {
		live := t.live(o)
		return op.over() || live != nil && live.GetUID() != first.GetUID()
	}, "it was not replaced")
	t.expect(op.after(t.becomes(healthy)).succeeds().step.Op == plugin.OpReplace, "it was not replaced")
	t.expect(t.up(o).succeeds().step.Op == plugin.OpSame, "it was changed although it is ready")
}

var annotations = []Scenario{
	{Name: "skip-await", run: func(t *trial) { t.noKindWaits(skipAwait) }},
	{Name: "skip-await/beats-wait-for", run: func(t *trial) { t.ensure(t.gadget(skipAwait, waitFor("condition=Never"))) }},
	{Name: "wait-for/every-kind", run: func(t *trial) {
		ops := t.upEveryKind(waitFor("jsonpath={.metadata.labels.go}=yes"))
		ops[0].waits()
		for _, op := range ops {
			t.reaches(op.object)
			t.patch(op.lasts(0).object, fields{"metadata": fields{"labels": fields{"go": "yes"}}})
			op.succeeds()
		}
	}},
	{Name: "wait-for/condition", run: func(t *trial) {
		t.up(t.gadget(waitFor("condition=synced"))).through(conditions(1, "Synced=False", "Ready=True"), conditions(1, "Synced=True"))
	}},
	{Name: "wait-for/condition-status", run: func(t *trial) {
		t.up(t.gadget(waitFor("condition=Busy=False"))).through(conditions(1, "Busy=True"), conditions(1, "Busy=False"))
	}},
	{Name: "wait-for/all-of-a-list", run: func(t *trial) {
		t.up(t.gadget(waitFor(`["jsonpath={.status.url}", "jsonpath={.status.ports[?(@.name=='a')].open}=true"]`))).
			through(fields{"url": "u"}, fields{"ports": []fields{{"name": "b", "open": false}, {"name": "a", "open": true}}})
	}},
	{Name: "wait-for/stale-status", run: func(t *trial) {
		resized(t, observed(1, fields{"phase": "Done"}), waitFor("jsonpath={.status.phase}=Done")).waits().through(observed(2, fields{}))
	}},
	{Name: "wait-for/malformed", run: func(t *trial) { t.up(t.gadget(waitFor("whenever"))).fails(`waitFor|whenever`).tracked() }},
	{Name: "replace-unready/job", run: func(t *trial) {
		replacedIfUnready(t, tc.Job(t.ns, app, tc.ImageReady, replaceUnready), tc.ImageFailing, tc.ImageFinished)
	}},
	{Name: "replace-unready/deployment", run: func(t *trial) {
		replacedIfUnready(t, t.deployment(tc.ImageReady, replaceUnready), tc.ImageCrashing, tc.ImageReady)
	}},
}

var providerOptions = []Scenario{
	{Name: "skip-await", run: func(t *trial) {
		t.config["skipAwait"] = true
		t.noKindWaits()
	}},
	{Name: "skip-await/by-variable-and-overridden", run: func(t *trial) {
		t.env = []string{"PULUMI_K8S_SKIP_AWAIT=true"}
		t.ensure(tc.Pod(t.ns, "skipped", tc.ImageHeld))
		t.up(t.deployment(tc.ImageHeld, tc.Annotate("pulumi.com/skipAwait", "false"))).waits().after(t.release).succeeds()
	}},
	{Name: "skip-await-custom-resources", run: func(t *trial) {
		t.config["skipAwaitCustomResources"] = true
		resized(t, conditions(0, "Ready=False")).succeeds().quietly()
		t.up(t.gadget(waitFor("condition=Ready"))).waits().through(conditions(1, "Ready=True"))
	}},
	{Name: "default-timeout", run: func(t *trial) {
		t.config["defaultTimeoutSeconds"] = limit.Seconds()
		t.everyKindTimesOut()
	}},
	{Name: "default-timeout/annotation-wins", run: func(t *trial) {
		t.env = []string{"PULUMI_K8S_DEFAULT_TIMEOUT_SECONDS=1"}
		t.up(t.deployment(tc.ImageHeld, timeoutSeconds(time.Hour))).waits().after(t.release).succeeds()
	}},
}
