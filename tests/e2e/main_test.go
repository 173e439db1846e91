// Package e2e tests the provider through the real Pulumi CLI, on the test cluster.
package e2e

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

var cluster *tc.Cluster

func TestMain(m *testing.M) { os.Exit(tc.Main(m, &cluster)) }

// newStack returns a stack whose default provider reaches the cluster, and a namespace for it.
func newStack(t *testing.T) (*pulumicli.Stack, string) {
	t.Helper()
	return pulumicli.New(t, pulumicli.Options{Kubeconfig: cluster.Kubeconfig()}), cluster.Namespace(t)
}

// newProxiedStack is newStack with a proxy in between.
func newProxiedStack(t *testing.T) (*pulumicli.Stack, string, *faultproxy.Proxy) {
	t.Helper()
	proxy := newProxy(t)
	return pulumicli.New(t, pulumicli.Options{Kubeconfig: tc.KubeconfigFor(proxy.Config())}), cluster.Namespace(t), proxy
}

func newProxy(t *testing.T) *faultproxy.Proxy {
	t.Helper()
	proxy, err := faultproxy.Start(cluster.Config())
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	return proxy
}

// behind keeps the program from declaring an object, and those after it, until the gate is opened.
func behind(gate pulumicli.Gate) tc.Edit { return tc.Set("metadata.annotations.gate", gate.Value()) }

// untilWaiting returns once a resource has shown a status line.
func untilWaiting(run *pulumicli.Run, resource pulumicli.Resource) {
	run.Until(resource.Name+" began to wait", func() bool { return len(run.Events().Statuses().About(resource.Name)) > 0 })
}

// assertSays checks that a text holds every one of the parts.
func assertSays(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		assert.Contains(t, text, part)
	}
}

// onlyError returns the text of a failed command's one error.
func onlyError(t *testing.T, result pulumicli.Result) string {
	t.Helper()
	failures := result.Failed().Errors()
	require.Len(t, failures, 1)
	return failures[0].Text
}

// assertRolledOut checks that a Deployment, live or in state, has only available pods of its newest template.
func assertRolledOut(t *testing.T, deployment map[string]any, replicas int) {
	t.Helper()
	field := func(path ...string) any {
		value, _, err := unstructured.NestedFieldNoCopy(deployment, path...)
		require.NoError(t, err)
		return value
	}
	name := field("metadata", "name")
	assert.Equal(t, field("metadata", "generation"), field("status", "observedGeneration"), name)
	for _, count := range []string{"replicas", "updatedReplicas", "availableReplicas"} {
		assert.EqualValues(t, replicas, field("status", count), "%s of %s", count, name)
	}
}
