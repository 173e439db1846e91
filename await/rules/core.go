package rules

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// namespace has a rule only so that one that is terminating fails.
func namespace(Snapshot) Verdict { return ready("") }

func secret(s Snapshot) Verdict {
	if text(s.Object, "type") == string(corev1.SecretTypeServiceAccountToken) && text(s.Object, "data", "token") == "" {
		return waiting("no token for ServiceAccount %q yet", s.Object.GetAnnotations()[corev1.ServiceAccountNameKey])
	}
	return ready("")
}

// quota waits for the status, since that, not the spec, is what admission enforces.
func quota(q *corev1.ResourceQuota, _ Snapshot) Verdict {
	if !equality.Semantic.DeepEqual(q.Spec.Hard, q.Status.Hard) {
		return unobserved
	}
	return ready("in force")
}
