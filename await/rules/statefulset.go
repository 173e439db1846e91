package rules

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
)

func statefulSet(set *appsv1.StatefulSet, _ Snapshot) Verdict {
	if set.Status.ObservedGeneration < set.Generation {
		return unobserved
	}
	desired := ptr.Deref(set.Spec.Replicas, 1)
	verdict := counts{desired, set.Status.Replicas, set.Status.AvailableReplicas, "pods"}.verdict()
	return updating(verdict, set.Status.UpdatedReplicas, PodsToUpdate(set))
}

// PodsToUpdate returns how many of a StatefulSet's pods its controller will
// bring to the newest revision by itself.
func PodsToUpdate(set *appsv1.StatefulSet) int32 {
	strategy := set.Spec.UpdateStrategy
	if strategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return 0
	}
	var partition int32
	if strategy.RollingUpdate != nil {
		partition = ptr.Deref(strategy.RollingUpdate.Partition, 0)
	}
	return max(ptr.Deref(set.Spec.Replicas, 1)-partition, 0)
}

// updating holds back the verdict on a workload that replaces its pods in place.
func updating(availability Verdict, updated, target int32) Verdict {
	if updated < target {
		return waiting("%d/%d pods updated, %s", updated, target, availability.Message)
	}
	return availability
}
