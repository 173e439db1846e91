package conformance

import (
	"time"

	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

const (
	explainTarget = 2 * time.Second
	// explainLimit leaves room for a provider that looks at pods only every ten seconds.
	explainLimit = 12 * time.Second
	exitCode     = `(exit|code)\D{0,12}3\b`
)

// explanation is a reason for a wait, which the status line and the final error must give.
type explanation struct {
	name string
	// object returns what gets stuck, after making anything that it needs.
	object func(t *trial) object
	// The cluster knows once an object of the kind knower shows the fragment known.
	// Without them, the object's existence is enough.
	knower, known string
	facts         []string
}

func stuck(image string, edits ...tc.Edit) func(*trial) object {
	return func(t *trial) object { return t.deployment(image, edits...) }
}

func mounts(volume fields) tc.Edit {
	volume["name"] = "volume"
	return tc.InPod("volumes", []fields{volume})
}

var crashFacts = []string{exitCode, tc.CrashLog}

var explanations = []explanation{
	{"image-pull", stuck(tc.ImageUnpullable), "Pod", "ErrImagePull", []string{`pull`, tc.ImageUnpullable}},
	{"crash-loop", stuck(tc.ImageCrashing), "Pod", "CrashLoopBackOff", crashFacts},
	{
		"crash-loop/init-container", stuck(tc.ImageReady, tc.InPod("initContainers", []fields{{"name": "migrate", "image": tc.ImageCrashing}})),
		"Pod", "CrashLoopBackOff", []string{`migrate`, exitCode, tc.CrashLog},
	},
	{"crash-loop/statefulset", func(t *trial) object { return tc.StatefulSet(t.ns, app, tc.ImageCrashing, 1) }, "Pod", "CrashLoopBackOff", crashFacts},
	{"crash-loop/daemonset", func(t *trial) object { return tc.DaemonSet(t.ns, app, tc.ImageCrashing) }, "Pod", "CrashLoopBackOff", crashFacts},
	{"crash-loop/pod", func(t *trial) object { return tc.Pod(t.ns, app, tc.ImageCrashing) }, "Pod", "CrashLoopBackOff", crashFacts},
	{"out-of-memory", stuck(tc.ImageOutOfMemory), "Pod", "OOMKilled", []string{`OOM|memory`}},
	{"unschedulable", stuck(tc.ImageReady, noSuchNode), "Pod", "Unschedulable", []string{`affinity/selector`}},
	{"failing-probe", stuck(tc.ImageUnready), "Event", "Unhealthy", []string{`probe`, `503`}},
	{"quota", func(t *trial) object {
		quota := tc.New("v1", "ResourceQuota", t.ns, "tight", tc.Set("spec.hard.pods", "0"))
		t.given(quota)
		t.reaches(quota, `"used"`)
		return t.deployment(tc.ImageReady)
	}, "Event", "FailedCreate", []string{`quota.*tight`}},
	{"missing-secret", stuck(tc.ImageReady, gated), "Pod", "CreateContainerConfigError", []string{`secret.*gate`}},
	{
		"missing-configmap", stuck(tc.ImageReady, mounts(fields{"configMap": fields{"name": "settings"}})),
		"Event", "FailedMount", []string{`configmap.*settings`},
	},
	{"missing-serviceaccount", stuck(tc.ImageReady, noSuchAccount), "Event", "FailedCreate", []string{`service ?account.*nobody`}},
	{
		"missing-serviceaccount/job", func(t *trial) object { return tc.Job(t.ns, app, tc.ImageReady, noSuchAccount) },
		"Event", "FailedCreate", []string{`service ?account.*nobody`},
	},
	{"unbound-claim/of-a-pod", func(t *trial) object {
		t.given(t.claim())
		return t.deployment(tc.ImageReady, mounts(fields{"persistentVolumeClaim": fields{"claimName": "data"}}))
	}, "Pod", "Unschedulable", []string{`unbound|not bound|to bind`}},
	{"unbound-claim", func(t *trial) object { return t.claim() }, "Event", "ProvisioningFailed", []string{`storage ?class.*test-`}},
	{"no-ingress-address", (*trial).backedIngress, "", "", []string{`address|hostname|load ?balancer`}},
	{"no-load-balancer", func(t *trial) object { return tc.Service(t.ns, app, noSelector, loadBalancer) }, "", "", []string{`address|load ?balancer`}},
}

var noSuchAccount = tc.InPod("serviceAccountName", "nobody")

func explanationScenarios() (scenarios []Scenario) {
	for _, e := range explanations {
		scenarios = append(scenarios, Scenario{Name: "explain/" + e.name, Target: explainTarget, run: func(t *trial) {
			op := t.up(e.object(t))
			if e.knower == "" {
				t.reaches(op.object)
			} else {
				t.reaches(t.any("v1", e.knower), e.known)
			}
			op.explains(t.up, e.facts...)
		}})
	}
	return scenarios
}

// explains requires the facts on the status line, and then in the error of a
// second run that times out. A first run with a timeout would race the cluster.
// It returns the second run's operation, and reports the status line's time.
func (op *operation) explains(again func(object) *operation, facts ...string) *operation {
	t := op.t
	op.says(facts...)
	defer func(toStatusLine time.Duration) { t.result.Time = toStatusLine }(t.result.Time)
	op.cancelled()
	t.nextRun()
	t.timeout = explainLimit
	return again(op.object).timesOut(facts...)
}
