// Package objects_test takes single objects through the plugin's gRPC calls, against the test cluster.
package objects_test

import (
	"maps"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
	"github.com/readywatch/pulumi-kubernetes/tests/toolchain"
)

var cluster *tc.Cluster

func TestMain(m *testing.M) { os.Exit(tc.Main(m, &cluster)) }

// fixture is a provider with a namespace of its own, behind a proxy.
type fixture struct {
	*testing.T
	*plugin.Plugin
	proxy     *faultproxy.Proxy
	namespace string
}

// setUp leaves waits out unless config asks for them: the conformance suite covers those.
func setUp(t *testing.T, config plugin.Map) *fixture {
	t.Helper()
	t.Parallel()
	proxy, err := faultproxy.Start(cluster.Config())
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	f := &fixture{T: t, proxy: proxy, namespace: cluster.Namespace(t)}
	f.Plugin = f.another(config)
	return f
}

// another starts a later run's provider.
func (f *fixture) another(config plugin.Map) *plugin.Plugin {
	f.Helper()
	all := plugin.Map{"kubeconfig": tc.KubeconfigFor(f.proxy.Config()), "namespace": f.namespace, "skipAwait": true}
	maps.Copy(all, config)
	return start(f.T, all)
}

func start(t *testing.T, config plugin.Map) *plugin.Plugin {
	t.Helper()
	return plugin.Configured(t, binary(t), config)
}

func binary(t *testing.T) string {
	t.Helper()
	path, err := toolchain.Plugin(t.Context())
	require.NoError(t, err)
	return path
}

// up previews and then runs a step, which must both come to op.
func (f *fixture) up(r *plugin.Resource, obj *unstructured.Unstructured, op plugin.Op) plugin.Step {
	f.Helper()
	writes := len(f.proxy.Requests(faultproxy.Writes))
	preview, err := r.Preview(obj.Object)
	require.NoError(f, err)
	require.Equal(f, op, preview.Op, "%v", preview.Diff.DetailedDiff)
	require.Len(f, f.proxy.Requests(faultproxy.Writes), writes, "a preview wrote")
	step, err := r.Up(obj.Object)
	require.NoError(f, err)
	require.Equal(f, op, step.Op)
	return step
}

func (f *fixture) create(obj *unstructured.Unstructured) *plugin.Resource {
	f.Helper()
	r := f.Resource(obj.GetKind())
	f.up(r, obj, plugin.OpCreate)
	return r
}

// live returns the value at a property path of the object in the cluster.
func (f *fixture) live(obj *unstructured.Unstructured, path string) any {
	f.Helper()
	live := cluster.Get(f.T, obj)
	require.NotNil(f, live)
	return plugin.Get(plugin.Properties(live.Object), path)
}

// edit changes an object as another manager would, without server-side apply.
func (f *fixture) edit(obj *unstructured.Unstructured, manager, patch string) {
	f.Helper()
	_, err := cluster.For(obj).Patch(f.Context(), obj.GetName(), types.StrategicMergePatchType, []byte(patch),
		metav1.PatchOptions{FieldManager: manager})
	require.NoError(f, err)
}

func (f *fixture) deployment(edits ...tc.Edit) *unstructured.Unstructured {
	return tc.Deployment(f.namespace, "web", tc.ImageReady, 0, edits...)
}

func (f *fixture) configMap(data map[string]string, edits ...tc.Edit) *unstructured.Unstructured {
	return tc.ConfigMap(f.namespace, "settings", data, edits...)
}

// widgets defines a kind whose spec has one field, size, in a group of the test's own.
func (f *fixture) widgets(edits ...tc.Edit) (crd, widget *unstructured.Unstructured) {
	group := f.namespace + ".example.test"
	crd = tc.CRD(group, "Widget", false, append([]tc.Edit{widgetFields("size")}, edits...)...)
	return crd, tc.New(group+"/v1", "Widget", f.namespace, "w", tc.Set("spec.size", 1))
}

func widgetFields(names ...string) tc.Edit {
	fields := tc.Map{}
	for _, name := range names {
		fields[name] = tc.Map{"type": "integer"}
	}
	return tc.Set("spec.versions", []tc.Map{{"name": "v1", "served": true, "storage": true, "schema": tc.Map{
		"openAPIV3Schema": tc.Map{"type": "object", "properties": tc.Map{"spec": tc.Map{"type": "object", "properties": fields}}},
	}}})
}
