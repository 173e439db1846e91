package rules

import (
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"
)

func job(j *batchv1.Job, s Snapshot) Verdict {
	for _, kind := range []string{"Failed", "FailureTarget"} {
		if failure := ConditionOf(s.Object, kind); failure.Is("True") {
			return failed("%s", Join("the Job failed", failure.Why()))
		}
	}
	switch {
	case ConditionOf(s.Object, "Complete").Is("True"):
		return ready("complete")
	case ptr.Deref(j.Spec.Suspend, false):
		return ready("suspended").warning("the Job is suspended, so it was not awaited; unset spec.suspend to run it")
	}
	return waiting("%d/%d pods succeeded, %d active", j.Status.Succeeded, ptr.Deref(j.Spec.Completions, 1), j.Status.Active)
}
