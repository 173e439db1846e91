package rules

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
)

// deployment trusts the controller's counts, which it takes from the ReplicaSets
// that the Deployment owns. They leave out terminating pods.
func deployment(d *appsv1.Deployment, s Snapshot) Verdict {
	verdict := unobserved
	if d.Status.ObservedGeneration >= d.Generation {
		verdict = rollout(d)
	}
	if verdict.State == Ready {
		return verdict
	}
	if d.Spec.Paused {
		return ready("paused").warning("the rollout is paused, so its pods were not awaited; unset spec.paused to resume it")
	}
	// The controller carries a missed deadline over into generations that reuse a ReplicaSet.
	progress := ConditionOf(s.Object, "Progressing")
	if !lags(s.Object) && progress.field("reason") == "ProgressDeadlineExceeded" && !s.inherited(progress) {
		return failed("%s, and the rollout passed its deadline (ProgressDeadlineExceeded)", verdict.Message)
	}
	return verdict
}

func rollout(d *appsv1.Deployment) Verdict {
	desired, status := ptr.Deref(d.Spec.Replicas, 1), d.Status
	old := max(status.Replicas-status.UpdatedReplicas, 0)
	// The status does not say whose the available pods are, so assume that the old ones all are.
	available := min(max(status.AvailableReplicas-old, 0), status.UpdatedReplicas)
	return counts{desired, status.Replicas, available, "updated pods"}.verdict()
}
