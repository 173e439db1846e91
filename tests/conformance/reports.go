package conformance

import (
	"strings"

	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

const password = "correct-horse-battery"

// crashLogging runs a crashing Deployment that logs the password, until it times out.
func crashLogging(t *trial, edits ...tc.Edit) *operation {
	o := t.deployment(tc.ImageCrashing, append(edits, tc.Logging("login with "+password+" was refused"))...)
	t.ensure(tc.With(o, skipAwait))
	t.reaches(t.any("v1", "Pod"), "CrashLoopBackOff")
	t.timeout = explainLimit
	return t.up(o).timesOut(exitCode)
}

// reports cover what holds a deletion, and what a provider must leave unsaid.
var reports = []Scenario{
	{Name: "finalizer", Target: explainTarget, run: func(t *trial) {
		op := t.destroy(t.ensure(t.configMap(app, pinned)))
		t.reaches(op.object, "deletionTimestamp")
		op.explains(t.destroy, finalizer)
	}},
	{Name: "namespace-contents", Target: explainTarget, run: func(t *trial) {
		o := t.ensure(t.namespace())
		t.pinContents()
		op := t.destroy(o)
		t.reaches(o, "SomeFinalizersRemain")
		op.explains(t.destroy, `configmap`, finalizer)
	}},
	{Name: "failed-job", run: func(t *trial) { t.up(tc.Job(t.ns, app, tc.ImageFailing)).failsAt(jobFailed, crashFacts...) }},
	{Name: "groups-identical-pods", run: func(t *trial) {
		op := t.up(tc.Deployment(t.ns, app, tc.ImageCrashing, 5)).explains(t.up, `crash|back-?off|exit`)
		said := strings.Count(op.err.Error(), tc.CrashLog)
		t.expect(said == 1, "the error quotes the log of five identical pods %d times: %v", said, op.err)
	}},
	{Name: "blames-only-the-current-revision", run: func(t *trial) {
		t.ensure(t.deployment(tc.ImageCrashing, skipAwait))
		t.reaches(t.any("v1", "Pod"), "CrashLoopBackOff")
		op := t.up(t.deployment(tc.ImageUnpullable))
		t.reaches(t.any("v1", "Pod"), "ErrImagePull")
		op.explains(t.up, `pull`).neverSaid(`crash|` + tc.CrashLog)
		op.neverSaid(`crash|` + tc.CrashLog)
	}},
	{Name: "blames-a-revision-rolled-back-to", run: func(t *trial) {
		rollBack(t).says(`secret.*gate`)
	}},
	{Name: "masks-a-secret-object", run: func(t *trial) {
		t.ensure(tc.Secret(t.ns, "login", map[string]string{"PASSWORD": password}))
		crashLogging(t, tc.NeedsSecret("login")).neverSaid(password).fails(`login with .* was refused`)
	}},
	{Name: "masks-a-secret-input", run: func(t *trial) {
		_, err := t.provider().Resource("login").Up(plugin.Map{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": plugin.Map{"namespace": t.ns},
			"data": plugin.Map{"PASSWORD": plugin.Secret(password)},
		})
		t.must(err)
		crashLogging(t).neverSaid(password).fails(`login with .* was refused`)
	}},
	{Name: "hides-pod-logs", run: func(t *trial) {
		t.config["hidePodLogs"] = true
		crashLogging(t).neverSaid(`login with`)
	}},
	{Name: "healthy-rollout-is-quiet/every-workload", run: func(t *trial) {
		for _, image := range []string{tc.ImageSlow, tc.ImageSlow + "-3s"} {
			var ops []*operation
			for _, o := range t.everyWorkload(image) {
				ops = append(ops, t.up(o))
			}
			for _, op := range ops {
				op.succeeds().quietly()
			}
		}
	}},
	{Name: "healthy-rollout-is-quiet/whole-life", run: func(t *trial) {
		deployment := t.up(tc.Deployment(t.ns, app, tc.ImageSlow, 3)).written()
		service := t.up(tc.Service(t.ns, app)).succeeds()
		deployment.succeeds()
		t.ensure(tc.Deployment(t.ns, app, tc.ImageSlow+"-500ms", 3))
		t.destroy(service.object).deleted()
		t.destroy(deployment.object).deleted()
		warnings := t.provider().Logs().Warnings()
		t.expect(len(warnings) == 0, "it warned: %s", warnings)
	}},
}
