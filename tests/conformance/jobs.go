package conformance

import (
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

const jobFailed = `"status":"True","type":"Fail` // Failed or FailureTarget

var (
	expiresAtOnce = tc.Set("spec.ttlSecondsAfterFinished", 0)
	retries       = tc.Set("spec.backoffLimit", 5)
)

// becomes returns a change that has the pods of [tc.ImageReady] act as another image.
func (t *trial) becomes(image string) func() {
	return func() {
		t.cluster.Node().Treat(t.ns, tc.ImageReady, image)
		t.mark()
	}
}

var jobs = []Scenario{
	{Name: "completes", run: func(t *trial) {
		t.up(tc.Job(t.ns, app, tc.ImageReady)).waits().after(t.becomes(tc.ImageFinished)).
			succeedsAt(`"status":"True","type":"Complete"`)
	}},
	{Name: "backoff-limit", run: func(t *trial) { t.up(tc.Job(t.ns, app, tc.ImageFailing)).failsAt(jobFailed, `backoff`) }},
	{Name: "active-deadline", run: func(t *trial) {
		t.up(tc.Job(t.ns, app, tc.ImageReady, retries, tc.Set("spec.activeDeadlineSeconds", 2))).failsAt(jobFailed, `deadline`)
	}},
	{Name: "pod-failure-policy", run: func(t *trial) {
		rules := []fields{{"action": "FailJob", "onExitCodes": fields{"operator": "In", "values": []int{tc.CrashExitCode}}}}
		t.up(tc.Job(t.ns, app, tc.ImageFailing, retries, tc.Set("spec.podFailurePolicy.rules", rules))).
			failsAt(jobFailed, `policy|exit code`)
	}},
	{Name: "failed-pod-with-retries-left", run: func(t *trial) {
		op := t.up(tc.Job(t.ns, app, tc.ImageFailing, retries))
		t.reaches(op.object, count("failed", 1))
		op.lasts(hold).cancelled()
	}},
	{Name: "suspended", run: func(t *trial) {
		t.up(tc.Job(t.ns, app, tc.ImageHeld, tc.Set("spec.suspend", true))).succeeds().warned(`suspend`)
	}},
	{Name: "ttl/completed", run: func(t *trial) {
		t.up(tc.Job(t.ns, app, tc.ImageReady, expiresAtOnce)).waits().after(t.becomes(tc.ImageFinished)).succeeds()
	}},
	{Name: "ttl/failed", run: func(t *trial) {
		t.up(tc.Job(t.ns, app, tc.ImageReady, expiresAtOnce)).waits().after(t.becomes(tc.ImageFailing)).fails()
	}},
	{Name: "ttl/failed-unseen", run: func(t *trial) {
		t.killWatches()
		t.up(tc.Job(t.ns, app, tc.ImageReady, expiresAtOnce)).waits().after(t.becomes(tc.ImageFailing)).fails()
	}},
	{Name: "invalid-image", run: func(t *trial) { invalidImage(t, tc.Job(t.ns, app, tc.ImageInvalid)) }},
}

var runsOnce = tc.InPod("restartPolicy", "Never")

var pods = []Scenario{
	{Name: "ready", run: func(t *trial) {
		t.up(tc.Pod(t.ns, app, tc.ImageHeld)).waits().after(t.release).succeedsAt(podReady)
	}},
	{Name: "succeeded", run: func(t *trial) {
		t.up(tc.Pod(t.ns, app, tc.ImageFinished, runsOnce)).succeedsAt(`"phase":"Succeeded"`)
	}},
	{Name: "failed", run: func(t *trial) {
		t.up(tc.Pod(t.ns, app, tc.ImageFailing, runsOnce)).failsAt(`"phase":"Failed"`, exitCode)
	}},
	{Name: "evicted", run: func(t *trial) {
		op := t.up(tc.Pod(t.ns, app, tc.ImageHeld)).waits()
		t.setStatus(op.object, fields{"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: memory."})
		op.fails(`evicted|low on resource`)
	}},
	{Name: "invalid-image", run: func(t *trial) { invalidImage(t, tc.Pod(t.ns, app, tc.ImageInvalid)) }},
	{Name: "heals", run: func(t *trial) {
		t.becomes(tc.ImageUnpullable)()
		op := t.up(tc.Pod(t.ns, app, tc.ImageReady)).waits()
		for _, image := range []string{tc.ImageCrashing, tc.ImageOutOfMemory, tc.ImageUnready} {
			op.after(t.becomes(image)).lasts(bite)
		}
		op.after(t.becomes(tc.ImageReady)).succeedsAt(podReady)
	}},
}
