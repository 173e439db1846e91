package rules_test

import (
	"fmt"
	"testing"

	"github.com/readywatch/pulumi-kubernetes/await/rules"
)

func replicas(total, updated, available int) string {
	return fmt.Sprintf("replicas: %d, updatedReplicas: %d, availableReplicas: %d, ", total, updated, available)
}

func TestDeployment(t *testing.T) {
	const five, late = "replicas: 5, ", `conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]`
	check(t, "apps/v1", "Deployment", []example{
		{name: "new", spec: five, says: "controller"},
		{name: "the last generation was ready", spec: five, status: unseen + replicas(5, 5, 5)},
		{name: "starting", spec: five, status: seen + replicas(5, 5, 3), says: "3/5 updated pods available"},
		{name: "only old pods are available", spec: five, status: seen + replicas(7, 2, 5), says: "0/5 updated pods available"},
		{name: "an old pod remains", spec: five, status: seen + replicas(6, 5, 5), says: "4/5"},
		{name: "an available old pod remains", spec: five, status: seen + replicas(6, 5, 6), says: "1 more to remove"},
		{name: "scaling down", spec: five, status: seen + replicas(7, 7, 7), says: "2 more to remove"},
		{name: "midway through Recreate", spec: five, status: seen, says: "0/5"},
		{name: "ready", spec: five, status: seen + replicas(5, 5, 5), want: rules.Ready, says: "5/5"},
		{name: "terminating pods do not count", spec: five, status: seen + replicas(5, 5, 5) + "terminatingReplicas: 3", want: rules.Ready},
		{name: "zero replicas", spec: "replicas: 0", status: seen, want: rules.Ready},
		{name: "zero replicas, pods left", spec: "replicas: 0", status: seen + replicas(1, 1, 1)},
		{name: "paused", spec: five + "paused: true", want: rules.Ready, warning: "paused"},
		{name: "paused when complete", spec: five + "paused: true", status: seen + replicas(5, 5, 5), want: rules.Ready},
		{name: "fresh deadline", spec: five, status: seen + late, want: rules.Failed, says: "ProgressDeadlineExceeded"},
		{name: "inherited deadline", spec: five, status: seen + late, written: unseen + late},
		{name: "deadline of the last generation", spec: five, status: unseen + late},
		{name: "counts beat the deadline", spec: five, status: seen + replicas(5, 5, 5) + late, want: rules.Ready},
		{name: "being deleted", spec: five, meta: deleting, status: seen + replicas(5, 5, 5), want: rules.Failed, says: "being deleted"},
		{name: "deleted", spec: five, gone: true, want: rules.Failed, says: "deleted during the wait"},
		{name: "unreadable", spec: "replicas: many", want: rules.Failed, says: "cannot be read"},
	})
}

func TestReplicaSetAndReplicationController(t *testing.T) {
	examples := []example{
		{name: "stale", spec: "replicas: 2", status: unseen + replicas(2, 0, 2)},
		{name: "ready but not yet available", spec: "replicas: 2", status: seen + replicas(2, 0, 1) + "readyReplicas: 2", says: "1/2 pods available"},
		{name: "scaling down", spec: "replicas: 2", status: seen + replicas(3, 0, 2)},
		{name: "ready", spec: "replicas: 2", status: seen + replicas(2, 0, 2), want: rules.Ready},
		{name: "zero replicas", spec: "replicas: 0", status: seen, want: rules.Ready},
	}
	check(t, "apps/v1", "ReplicaSet", examples)
	check(t, "v1", "ReplicationController", examples)
}

func TestStatefulSet(t *testing.T) {
	const three = "replicas: 3, "
	partition := func(n int) string { return fmt.Sprintf(three+"updateStrategy: {rollingUpdate: {partition: %d}}", n) }
	check(t, "apps/v1", "StatefulSet", []example{
		{name: "stale", spec: three, status: unseen + replicas(3, 3, 3)},
		{name: "all available, some old", spec: three, status: seen + replicas(3, 1, 3), says: "1/3 pods updated"},
		{name: "within minReadySeconds", spec: three, status: seen + replicas(3, 3, 2) + "readyReplicas: 3", says: "2/3 pods available"},
		{name: "ready", spec: three, status: seen + replicas(3, 3, 3), want: rules.Ready},
		{name: "partition not reached", spec: partition(1), status: seen + replicas(3, 1, 3), says: "1/2 pods updated"},
		{name: "partition reached", spec: partition(1), status: seen + replicas(3, 2, 3), want: rules.Ready},
		{name: "partition above replicas", spec: partition(9), status: seen + replicas(3, 0, 3), want: rules.Ready},
		{name: "OnDelete", spec: three + "updateStrategy: {type: OnDelete}", status: seen + replicas(3, 0, 3), want: rules.Ready},
		{name: "OnDelete, unavailable", spec: three + "updateStrategy: {type: OnDelete}", status: seen + replicas(3, 0, 2)},
	})
}

func TestDaemonSet(t *testing.T) {
	nodes := func(updated, available int) string {
		return fmt.Sprintf("desiredNumberScheduled: 2, updatedNumberScheduled: %d, numberAvailable: %d", updated, available)
	}
	check(t, "apps/v1", "DaemonSet", []example{
		{name: "new"},
		{name: "stale", status: unseen + nodes(2, 2)},
		{name: "old pods", status: seen + nodes(1, 2), says: "1/2 pods updated"},
		{name: "unavailable", status: seen + nodes(2, 1), says: "1/2 pods available"},
		{name: "ready", status: seen + nodes(2, 2), want: rules.Ready},
		{name: "OnDelete", spec: "updateStrategy: {type: OnDelete}", status: seen + nodes(0, 2), want: rules.Ready},
		{name: "no nodes", status: seen, want: rules.Ready, warning: "no node matches"},
	})
}

func TestJob(t *testing.T) {
	has := func(kind string) string {
		return `conditions: [{type: ` + kind + `, status: "True", reason: AnyReason}]`
	}
	check(t, "batch/v1", "Job", []example{
		{name: "running", spec: "completions: 3", status: "active: 2, succeeded: 1, failed: 1", says: "1/3 pods succeeded, 2 active"},
		{name: "pods still stopping", status: has("SuccessCriteriaMet")},
		{name: "complete", status: has("Complete"), want: rules.Ready},
		{name: "failed", status: has("Failed"), want: rules.Failed, says: "AnyReason"},
		{name: "about to fail", status: has("FailureTarget"), want: rules.Failed},
		{name: "failed before the write", status: has("Failed"), written: "same", want: rules.Failed},
		{name: "suspended", spec: "suspend: true", want: rules.Ready, warning: "suspended"},
		{name: "just resumed", status: has("Suspended")},
		{name: "expired complete", status: has("Complete"), gone: true, want: rules.Ready},
		{name: "expired failed", status: has("Failed"), gone: true, want: rules.Failed, says: "the Job failed"},
		{name: "expired unseen", gone: true, want: rules.Failed, says: "outcome is unknown"},
		{name: "deleted while suspended", spec: "suspend: true", gone: true, want: rules.Failed},
	})
}

func TestPod(t *testing.T) {
	const isReady = `phase: Running, conditions: [{type: Ready, status: "True"}]`
	stuck := func(reason string) string {
		return "[{name: c, image: BAD, state: {waiting: {reason: " + reason + "}}}]"
	}
	const bad = "[{name: c, image: BAD}]"
	check(t, "v1", "Pod", []example{
		{name: "running", status: "phase: Running", says: "Running"},
		{name: "ready", status: isReady, want: rules.Ready},
		{name: "ready before its image was edited", status: unseen + isReady},
		{name: "succeeded", status: "phase: Succeeded", want: rules.Ready},
		{name: "evicted", status: "phase: Failed, reason: Evicted", want: rules.Failed, says: "Evicted"},
		{name: "may heal", spec: "containers: " + bad, status: "containerStatuses: " + stuck("ImagePullBackOff")},
		{name: "invalid image", spec: "containers: " + bad, status: "containerStatuses: " + stuck("InvalidImageName"), want: rules.Failed, says: `"BAD"`},
		{name: "invalid init image", spec: "initContainers: " + bad, status: "initContainerStatuses: " + stuck("InvalidImageName"), want: rules.Failed},
		{name: "invalid image, since corrected", spec: "containers: [{name: c, image: good}]", status: "containerStatuses: " + stuck("InvalidImageName")},
	})
}
