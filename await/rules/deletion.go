package rules

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// deleted is the verdict on an object that is going or gone, given the one on its last state.
func deleted(s Snapshot, last Verdict) Verdict {
	isJob := s.Object.GroupVersionKind().GroupKind() == schema.GroupKind{Group: "batch", Kind: "Job"}
	switch {
	case isJob && last.State != Waiting && last.Warning == "":
		return last // a finished Job may expire at once
	case isJob && s.Gone:
		return failed("the Job was deleted before it was seen to finish, so its outcome is unknown; " +
			"if ttlSecondsAfterFinished removed it, raise that")
	case s.Gone:
		return failed("the object was deleted during the wait")
	}
	return failed("the object is being deleted")
}

// Deletion judges a wait for an object to go.
func Deletion(s Snapshot) Verdict {
	switch finalizers := s.Object.GetFinalizers(); {
	case s.Gone:
		return ready("deleted")
	case len(finalizers) > 0:
		return waiting("waiting for finalizers: %s", strings.Join(finalizers, ", "))
	}
	return waiting("terminating")
}
