package rules

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

func apiService(s Snapshot) Verdict {
	available := ConditionOf(s.Object, "Available")
	if available.Is("True") {
		return ready("available")
	}
	verdict := waiting("%s", Join("not available yet", available.Why()))
	if _, name := ServiceOf(s.Object); name != "" {
		return verdict.needs(Backend)
	}
	return verdict
}

// ServiceOf returns the Service that an APIService forwards to, if any.
func ServiceOf(apiService *unstructured.Unstructured) (namespace, name string) {
	return text(apiService, "spec", "service", "namespace"), text(apiService, "spec", "service", "name")
}
