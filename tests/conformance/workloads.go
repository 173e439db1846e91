package conformance

import (
	"slices"

	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

type replicated func(namespace, name, image string, replicas int, edits ...tc.Edit) object

// workloadScenarios returns what holds for every kind that has replicas.
func workloadScenarios() []Scenario {
	return slices.Concat(
		group("deployment", replicaScenarios(tc.Deployment)),
		group("statefulset", replicaScenarios(tc.StatefulSet)),
		group("replicaset", replicaScenarios(tc.ReplicaSet)),
		group("replicationcontroller", replicaScenarios(replicationController)),
	)
}

func replicaScenarios(build replicated) []Scenario {
	available := func(n int) string { return count("availableReplicas", n) }
	return []Scenario{
		{Name: "create", run: func(t *trial) {
			t.up(build(t.ns, app, tc.ImageHeld, 2)).waits().after(t.release).succeedsAt(available(2))
		}},
		{Name: "scale-up", run: func(t *trial) {
			t.openGate()
			t.up(build(t.ns, app, tc.ImageReady, 1, gated)).succeeds()
			t.reaches(t.any("v1", "Pod"), podReady)
			t.discard(t.gate())
			t.up(build(t.ns, app, tc.ImageReady, 2, gated)).waits().after(t.openGate).succeedsAt(available(2))
		}},
		{Name: "zero-replicas", run: func(t *trial) {
			t.up(build(t.ns, app, tc.ImageHeld, 0)).succeeds()
			t.ensure(build(t.ns, "second", tc.ImageReady, 1))
			t.up(build(t.ns, "second", tc.ImageReady, 0)).succeedsAt(count("observedGeneration", 2))
		}},
		{Name: "min-ready-seconds", run: func(t *trial) {
			t.up(build(t.ns, app, tc.ImageReady, 1, tc.Set("spec.minReadySeconds", 3))).succeedsAt(available(1))
		}},
		{Name: "invalid-image", run: func(t *trial) { invalidImage(t, build(t.ns, app, tc.ImageInvalid, 1)) }},
	}
}

const podReady = `"status":"True","type":"Ready"`

func invalidImage(t *trial, o object) {
	op := t.up(o)
	t.reaches(t.any("v1", "Pod"), "InvalidImageName")
	op.fails(`invalid`, `image`).tracked()
}

// rolls updates a ready workload to held pods, and requires a wait until it shows done.
func rolls(t *trial, o object, done ...string) {
	t.ensure(o)
	t.up(tc.With(o, tc.InContainer("image", tc.ImageHeld))).waits().after(t.release).succeedsAt(done...)
}

// leavesPods updates a ready workload whose strategy replaces no pod, so that there is nothing to wait for.
func leavesPods(t *trial, o object) {
	t.ensure(o)
	t.up(tc.With(o, tc.InContainer("image", tc.ImageHeld))).succeedsAt(count("observedGeneration", 2))
}

// rollBack returns a Deployment to its first revision, whose pods now wait for the gate.
func rollBack(t *trial) *operation {
	t.openGate()
	first := t.ensure(t.deployment(tc.ImageReady, gated))
	t.ensure(t.deployment(tc.ImageReady + "-2"))
	t.discard(t.gate())
	return t.up(first)
}

var onDelete = tc.Set("spec.updateStrategy.type", "OnDelete")

func deadline(seconds int) tc.Edit { return tc.Set("spec.progressDeadlineSeconds", seconds) }

var deployments = []Scenario{
	{Name: "rolling-update", run: func(t *trial) { rolls(t, tc.Deployment(t.ns, app, tc.ImageReady, 2), rolledOut(2, 2)...) }},
	{Name: "recreate", run: func(t *trial) {
		rolls(t, t.deployment(tc.ImageReady, tc.Set("spec.strategy.type", "Recreate")), rolledOut(2, 1)...)
	}},
	{Name: "missed-deadline", run: func(t *trial) {
		t.up(t.deployment(tc.ImageHeld, deadline(2))).failsAt("ProgressDeadlineExceeded", `deadline|progress`)
	}},
	{Name: "stale-missed-deadline", run: func(t *trial) {
		t.reaches(t.ensure(t.deployment(tc.ImageHeld, deadline(1), skipAwait)), "ProgressDeadlineExceeded")
		t.up(t.deployment(tc.ImageHeld, deadline(600))).waits().after(t.release).succeedsAt(count("availableReplicas", 1))
	}},
	{Name: "rollback", run: func(t *trial) {
		rollBack(t).waits().after(t.openGate).succeedsAt(rolledOut(3, 1)...)
	}},
	{Name: "paused", run: func(t *trial) {
		t.ensure(t.deployment(tc.ImageReady))
		t.up(t.deployment(tc.ImageHeld, tc.Set("spec.paused", true))).succeeds().warned(`pause`)
	}},
	{Name: "autoscaled-under-the-wait", run: func(t *trial) {
		op := t.up(tc.Deployment(t.ns, app, tc.ImageHeld, 3)).waits()
		t.patch(op.object, fields{"spec": fields{"replicas": 2}})
		op.lasts(bite).after(t.release).succeedsAt(rolledOut(2, 2)...)
	}},
	{Name: "overlapping-selectors", run: func(t *trial) {
		for name, image := range map[string]string{"fine": tc.ImageReady, "broken": tc.ImageInvalid} {
			t.given(t.deployment(image, tc.Set("metadata.name", name)))
		}
		t.up(t.deployment(tc.ImageHeld)).waits().after(t.release).succeedsAt(rolledOut(1, 1)...).neverSaid(`invalid`)
	}},
	{Name: "terminating-pod", run: func(t *trial) {
		t.ensure(t.deployment(tc.ImageReady))
		t.pin(t.onlyPod())
		t.up(t.deployment(tc.ImageSlow)).succeedsAt(rolledOut(2, 1)...)
	}},
	{Name: "repairs-an-invalid-image", run: func(t *trial) {
		t.ensure(t.deployment(tc.ImageInvalid, skipAwait))
		t.reaches(t.any("v1", "Pod"), "InvalidImageName")
		t.up(t.deployment(tc.ImageHeld)).waits().after(t.release).succeedsAt(count("availableReplicas", 1), count("replicas", 1))
	}},
	{Name: "refresh", run: func(t *trial) {
		o := t.ensure(t.deployment(tc.ImageReady))
		t.expect(len(t.refresh(o).succeeds().resource.InitErrors) == 0, "a ready Deployment is reported unhealthy")
		t.cluster.Node().Treat(t.ns, tc.ImageReady, tc.ImageCrashing)
		t.reaches(o, count("unavailableReplicas", 1), `"type":"Progressing"`, "NewReplicaSetAvailable")
		t.expect(len(t.refresh(o).succeeds().resource.InitErrors) > 0, "a crashing Deployment is reported healthy")
	}},
}

func (t *trial) onlyPod() object {
	t.reaches(t.any("v1", "Pod"), `"phase"`)
	return t.all("v1", "Pod")[0]
}

func partition(n int) tc.Edit { return tc.Set("spec.updateStrategy.rollingUpdate.partition", n) }

var statefulSets = []Scenario{
	{Name: "rolling-update", run: func(t *trial) { rolls(t, tc.StatefulSet(t.ns, app, tc.ImageReady, 2), rolledOut(2, 2)...) }},
	{Name: "partition", run: func(t *trial) {
		rolls(t, tc.StatefulSet(t.ns, app, tc.ImageReady, 3, partition(2)),
			count("observedGeneration", 2), count("updatedReplicas", 1), count("availableReplicas", 3))
	}},
	{Name: "partition-above-replicas", run: func(t *trial) { leavesPods(t, tc.StatefulSet(t.ns, app, tc.ImageReady, 1, partition(5))) }},
	{Name: "on-delete", run: func(t *trial) {
		o := tc.StatefulSet(t.ns, app, tc.ImageHeld+"-first", 1, onDelete)
		op := t.up(o).waits()
		t.cluster.Node().Release(t.ns, tc.ImageHeld+"-first")
		op.succeedsAt(count("availableReplicas", 1))
		leavesPods(t, o)
	}},
	{Name: "broken-pod-blocks-the-update", run: func(t *trial) {
		t.ensure(tc.StatefulSet(t.ns, app, tc.ImageCrashing, 1, skipAwait))
		t.reaches(t.any("v1", "Pod"), "CrashLoopBackOff")
		op := t.up(tc.StatefulSet(t.ns, app, tc.ImageReady, 1)).waits().says(`delet`, `web-0`)
		t.discard(t.onlyPod())
		op.succeedsAt(count("availableReplicas", 1))
	}},
}

var daemonSets = []Scenario{
	{Name: "create", run: func(t *trial) {
		t.up(tc.DaemonSet(t.ns, app, tc.ImageHeld)).waits().after(t.release).succeedsAt(count("numberAvailable", 1))
	}},
	{Name: "rolling-update", run: func(t *trial) {
		rolls(t, tc.DaemonSet(t.ns, app, tc.ImageReady),
			count("observedGeneration", 2), count("updatedNumberScheduled", 1), count("numberAvailable", 1))
	}},
	{Name: "on-delete", run: func(t *trial) { leavesPods(t, tc.DaemonSet(t.ns, app, tc.ImageReady, onDelete)) }},
	{Name: "no-node-matches", run: func(t *trial) {
		t.up(tc.DaemonSet(t.ns, app, tc.ImageReady, noSuchNode)).succeeds().warned(`node`)
	}},
	{Name: "invalid-image", run: func(t *trial) { invalidImage(t, tc.DaemonSet(t.ns, app, tc.ImageInvalid)) }},
}

var noSuchNode = tc.InPod("nodeSelector", fields{"disk": "tape"})
