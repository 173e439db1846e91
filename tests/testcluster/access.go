package testcluster

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
)

// FieldManager is the manager that [Cluster.Apply] writes as.
const FieldManager = "test"

// ResourceOf returns an object's resource, assuming that its plural is regular.
func ResourceOf(object *unstructured.Unstructured) schema.GroupVersionResource {
	plural, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return plural
}

// For returns the administrator's client for an object's kind and namespace.
func (c *Cluster) For(object *unstructured.Unstructured) dynamic.ResourceInterface {
	return c.dynamic.Resource(ResourceOf(object)).Namespace(object.GetNamespace())
}

// Apply creates or updates an object, taking over any field in conflict, and returns the server's response.
func (c *Cluster) Apply(t testing.TB, object *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	applied, err := c.For(object).Apply(t.Context(), object.GetName(), object, metav1.ApplyOptions{FieldManager: FieldManager, Force: true})
	require.NoError(t, err)
	return applied
}

// Get returns the live object with the same kind, namespace and name, or nil if there is none.
func (c *Cluster) Get(t testing.TB, object *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	live, err := c.For(object).Get(t.Context(), object.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(t, err)
	return live
}

// Eventually polls on the test's own goroutine until done, and fails the test after [Patience].
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 2*pollInterval, Patience, true, func(context.Context) (bool, error) {
		return done(), nil
	})
	require.NoError(t, err, "waiting until %s", what)
}
