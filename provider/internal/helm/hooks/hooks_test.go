package hooks

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func ofKind(apiVersion, kind, namespace string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
	obj.SetNamespace(namespace)
	obj.SetName("a")
	return obj
}

func TestWhatADeletePolicyDeletes(t *testing.T) {
	job, all := ofKind("batch/v1", "Job", "shop"), []Policy{BeforeCreation, Succeeded, Failed}
	for name, test := range map[string]struct {
		hook Hook
		want []Policy
	}{
		"by default":  {Hook{Object: job}, []Policy{BeforeCreation}},
		"as given":    {Hook{Object: job, Policies: []Policy{Failed}}, []Policy{Failed}},
		"a CRD":       {Hook{Object: ofKind("apiextensions.k8s.io/v1", "CustomResourceDefinition", ""), Policies: all}, nil},
		"a Namespace": {Hook{Object: ofKind("v1", "Namespace", "")}, nil},
	} {
		var got []Policy
		for _, policy := range all {
			if test.hook.deletedAt(policy) {
				got = append(got, policy)
			}
		}
		assert.Equal(t, test.want, got, name)
	}
}

func TestClusterScopedObjectsAreWitnessesOfLastResort(t *testing.T) {
	role, service := ofKind("rbac.authorization.k8s.io/v1", "ClusterRole", ""), ofKind("v1", "Service", "shop")
	whole := service.DeepCopy()
	whole.SetLabels(map[string]string{"app": "shop"})
	assert.Equal(t, []*unstructured.Unstructured{service}, Witnesses([]*unstructured.Unstructured{role, whole}))
	assert.Equal(t, []*unstructured.Unstructured{role}, Witnesses([]*unstructured.Unstructured{role}))
}
