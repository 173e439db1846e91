package rules

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func claim(c *corev1.PersistentVolumeClaim, _ Snapshot) Verdict {
	switch {
	case c.Status.Phase == corev1.ClaimBound:
		return ready("bound")
	case c.Status.Phase == corev1.ClaimLost:
		return failed("the claim has lost its volume %q; restore that, or replace the claim", c.Spec.VolumeName)
	case c.Spec.VolumeName != "": // binds at once, whatever its class
		return waiting("not bound to volume %q yet", c.Spec.VolumeName)
	}
	return waiting("not bound to a volume yet").needs(Volume)
}

// ClassOf returns the name of a claim's StorageClass, which may be empty.
func ClassOf(claim *unstructured.Unstructured) string {
	if class, ok := claim.GetAnnotations()[corev1.BetaStorageClassAnnotation]; ok {
		return class
	}
	return text(claim, "spec", "storageClassName")
}

// BindsOnUse reports whether a StorageClass leaves claims unbound until a pod
// uses them. To wait for such a claim would hold that pod back for good.
func BindsOnUse(class *unstructured.Unstructured) bool {
	return text(class, "volumeBindingMode") == "WaitForFirstConsumer"
}

func volume(v *corev1.PersistentVolume, _ Snapshot) Verdict {
	switch v.Status.Phase {
	case corev1.VolumeAvailable, corev1.VolumeBound:
		return ready("%s", v.Status.Phase)
	case corev1.VolumeFailed:
		return failed("%s", Join("the volume failed", v.Status.Reason, v.Status.Message))
	case corev1.VolumeReleased:
		// Under any other policy, or once its claimRef is cleared, it is about to move on.
		if v.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain && v.Spec.ClaimRef != nil && v.Spec.ClaimRef.UID != "" {
			return ready("Released").warning("the volume is Released, so no claim can bind it; clear spec.claimRef to reuse it")
		}
	}
	return waiting("not available yet")
}
