package rules

import appsv1 "k8s.io/api/apps/v1"

func daemonSet(set *appsv1.DaemonSet, _ Snapshot) Verdict {
	if set.Status.ObservedGeneration < set.Generation {
		return unobserved
	}
	desired := set.Status.DesiredNumberScheduled
	if desired == 0 {
		return ready("no node matches").warning("no node matches, so it runs no pods; check its nodeSelector, affinity and tolerations")
	}
	verdict := counts{desired, desired, set.Status.NumberAvailable, "pods"}.verdict()
	if set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		return verdict
	}
	return updating(verdict, set.Status.UpdatedNumberScheduled, desired)
}
