package rules

import networkingv1 "k8s.io/api/networking/v1"

func ingress(i *networkingv1.Ingress, _ Snapshot) Verdict {
	if len(i.Status.LoadBalancer.Ingress) == 0 {
		return waiting("no address from an ingress controller yet")
	}
	return ready("it has an address")
}
