package rules

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// replicated is what ReplicaSets and ReplicationControllers have in common.
type replicated struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Replicas *int32 `json:"replicas"`
	} `json:"spec"`
	Status appsv1.ReplicaSetStatus `json:"status"`
}

func replicaSet(r *replicated, _ Snapshot) Verdict {
	if r.Status.ObservedGeneration < r.Metadata.Generation {
		return unobserved
	}
	return counts{ptr.Deref(r.Spec.Replicas, 1), r.Status.Replicas, r.Status.AvailableReplicas, "pods"}.verdict()
}

// counts is a workload that is ready when total = available = desired.
type counts struct {
	desired, total, available int32
	noun                      string
}

func (c counts) verdict() Verdict {
	verdict := waiting("%d/%d %s available", min(c.available, c.desired), c.desired, c.noun)
	switch {
	case c.available < c.desired:
		return verdict
	case c.total > c.desired:
		return waiting("%s, %d more to remove", verdict.Message, c.total-c.desired)
	}
	verdict.State = Ready
	return verdict
}
