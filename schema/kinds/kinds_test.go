package kinds_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readywatch/pulumi-kubernetes/schema/kinds"
)

func TestLookup(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		apiVersion, kind, resource string
		namespaced                 bool
	}{
		{"v1", "Endpoints", "endpoints", true},
		{"v1", "Namespace", "namespaces", false},
		{"extensions/v1beta1", "Ingress", "ingresses", true},
		{"rbac.authorization.k8s.io/v1beta1", "ClusterRole", "clusterroles", false},
		{"v1", "PodList", "", false},
		{"v1", "pod", "", false},
		{"core/v1", "Pod", "", false},
		{"apps/v2", "Deployment", "", false},
		{"autoscaling/v1", "Scale", "", false},
		{"serving.knative.dev/v1", "Service", "", false},
	} {
		kind, found := kinds.Lookup(schema.FromAPIVersionAndKind(c.apiVersion, c.kind))
		assert.Equal(t, c.resource != "", found, c)
		assert.Equal(t, c.resource, kind.Resource, c)
		assert.Equal(t, c.namespaced, kind.Namespaced, c)
	}
}

func TestInputsLeaveOutStatus(t *testing.T) {
	t.Parallel()
	kind, _ := kinds.Lookup(schema.FromAPIVersionAndKind("apps/v1", "Deployment"))
	assert.Equal(t, []string{"apiVersion", "kind", "metadata", "spec"}, kind.Inputs)
}

func TestIsBuiltinGroup(t *testing.T) {
	t.Parallel()
	for group, want := range map[string]bool{
		"": true, "apps": true, "apiextensions.k8s.io": true,
		"core": false, "gateway.networking.k8s.io": false, "snapshot.storage.k8s.io": false,
	} {
		assert.Equal(t, want, kinds.IsBuiltinGroup(group), group)
	}
}
