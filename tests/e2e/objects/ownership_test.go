package objects_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func TestConflictWithAnotherManager(t *testing.T) {
	f := setUp(t, nil)
	r := f.create(f.deployment(tc.Label("tier", "web")))
	f.edit(f.deployment(), "operator", `{"metadata":{"labels":{"tier":"db"}}}`)
	stored := r.State

	web := f.deployment(tc.Label("tier", "api"))
	for _, run := range []func(plugin.Map) (plugin.Step, error){r.Preview, r.Up} {
		_, err := run(web.Object)
		require.Error(t, err)
		for _, part := range []string{`Deployment "` + f.namespace + `/web"`, `"operator"`, ".metadata.labels.tier", "pulumi.com/patchForce"} {
			assert.ErrorContains(t, err, part)
		}
		assert.NotContains(t, err.Error(), "ready")
		assert.Equal(t, stored, r.State)
	}
	f.up(r, tc.With(web, tc.Annotate("pulumi.com/patchForce", "true")), plugin.OpUpdate)
	assert.Equal(t, "api", f.live(web, "metadata.labels.tier"))
}

func TestIgnoreChanges(t *testing.T) {
	for name, config := range map[string]plugin.Map{"server-side": nil, "client-side": {"enableServerSideApply": false}} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, config)
			web := f.deployment(tc.Annotate("example.test/a.b", "ours"), tc.Set("spec.minReadySeconds", 1))
			r := f.create(web)
			r.IgnoreChanges = []string{"spec.minReadySeconds", `metadata.annotations["example.test/a.b"]`, "spec.template.spec.containers[0].image"}
			f.edit(web, "operator", `{"metadata":{"annotations":{"example.test/a.b":"theirs"}},"spec":{"minReadySeconds":2,
				"template":{"spec":{"$setElementOrder/containers":[{"name":"sidecar"},{"name":"app"}],
				"containers":[{"name":"sidecar","image":"sidecar"},{"name":"app","image":"promoted"}]}}}}`)

			f.up(r, tc.With(web, tc.Label("new", "1")), plugin.OpUpdate)
			assert.Equal(t, "1", f.live(web, "metadata.labels.new"))
			assert.InDelta(t, 2, f.live(web, "spec.minReadySeconds"), 0)
			assert.Equal(t, "theirs", f.live(web, `metadata.annotations["example.test/a.b"]`))
			images := []any{f.live(web, "spec.template.spec.containers[0].image"), f.live(web, "spec.template.spec.containers[1].image")}
			assert.ElementsMatch(t, []any{"sidecar", "promoted"}, images)
		})
	}
}

func TestIgnoredFieldThatOnlyKubectlSetStays(t *testing.T) {
	f := setUp(t, nil)
	r := f.create(f.deployment())
	r.IgnoreChanges = []string{"spec.template.metadata.annotations"}
	f.edit(f.deployment(), "kubectl-rollout", `{"spec":{"template":{"metadata":{"annotations":{"restartedAt":"noon"}}}}}`)
	f.up(r, f.deployment(tc.Label("new", "1")), plugin.OpUpdate)
	assert.Equal(t, "noon", f.live(f.deployment(), "spec.template.metadata.annotations.restartedAt"))
}

func TestRenamingTheFieldManager(t *testing.T) {
	f := setUp(t, nil)
	r := f.create(f.deployment())
	f.up(r, f.deployment(tc.Label("old", "1"), tc.Label("tier", "web")), plugin.OpUpdate)
	web := f.deployment(tc.Label("tier", "api"), tc.Annotate("pulumi.com/patchFieldManager", "platform"))
	f.up(r, web, plugin.OpUpdate)
	assert.Equal(t, "platform", plugin.Get(r.Outputs, "__fieldManager"))
	assert.Nil(t, f.live(web, "metadata.labels.old"))
}

func TestPatch(t *testing.T) {
	f := setUp(t, nil)
	target := cluster.Apply(t, f.configMap(map[string]string{"theirs": "1"}))
	r := f.Resource("patch")
	r.Type = "kubernetes:core/v1:ConfigMapPatch"
	f.up(r, f.configMap(map[string]string{"ours": "1"}), plugin.OpCreate)
	f.up(r, f.configMap(map[string]string{"ours": "2"}), plugin.OpUpdate)
	assert.Equal(t, tc.Map{"theirs": "1", "ours": "2"}, f.live(target, "data"))

	stale := r.On(f.Plugin)
	require.NoError(t, r.Delete())
	assert.Equal(t, tc.Map{"theirs": "1"}, f.live(target, "data"))

	require.NoError(t, cluster.For(target).Delete(t.Context(), target.GetName(), metav1.DeleteOptions{}))
	require.NoError(t, stale.Delete())
	assert.Nil(t, cluster.Get(t, target), "removing the patch brought its target back")
}

func TestPatchThatHoldsARequiredField(t *testing.T) {
	f := setUp(t, plugin.Map{"enablePatchForce": true})
	cluster.Apply(t, f.deployment())
	r := f.Resource("patch")
	r.Type = "kubernetes:apps/v1:DeploymentPatch"
	f.up(r, tc.New("apps/v1", "Deployment", f.namespace, "web",
		tc.Set("spec.template.spec.containers", []tc.Map{{"name": tc.ContainerName, "image": "patched"}})), plugin.OpCreate)
	assert.ErrorContains(t, r.Delete(), "retainOnDelete")
}

func TestPatchOfADefinitionKeepsTheRest(t *testing.T) {
	f := setUp(t, nil)
	crd, _ := f.widgets()
	cluster.Apply(t, crd)
	r := f.Resource("patch")
	r.Type = "kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinitionPatch"
	patch := tc.New(crd.GetAPIVersion(), crd.GetKind(), "", crd.GetName())
	f.up(r, tc.With(patch, tc.Label("a", "1")), plugin.OpCreate)
	f.up(r, tc.With(patch, tc.Label("a", "2")), plugin.OpUpdate)
	assert.Equal(t, "Widget", f.live(crd, "spec.names.kind"))
}

func TestExistingObject(t *testing.T) {
	f := setUp(t, nil)
	cluster.Apply(t, f.configMap(map[string]string{"theirs": "1"}))
	ours := f.configMap(map[string]string{"ours": "1"})
	r := f.Resource("settings")
	_, err := r.Up(ours.Object)
	assert.ErrorContains(t, err, "already exists")
	assert.Empty(t, r.ID)

	f.up(r.On(f.another(plugin.Map{"upsertExistingObjects": true})), ours, plugin.OpCreate)
	assert.Equal(t, tc.Map{"theirs": "1", "ours": "1"}, f.live(ours, "data"))
}

func TestGetOnACustomKindsPatchReadsTheKind(t *testing.T) {
	f := setUp(t, nil)
	crd, widget := f.widgets()
	f.create(crd)
	id := f.create(widget).ID
	r := f.Resource("patch")
	r.Type = plugin.Token(widget.GetAPIVersion(), "WidgetPatch")
	require.NoError(t, r.Import(id))
	assert.Equal(t, "Widget", plugin.Get(r.Outputs, "kind"))

	namesake := tc.CRD(widget.GroupVersionKind().Group, "WidgetPatch", false)
	cluster.Apply(t, namesake)
	object := tc.New(widget.GetAPIVersion(), "WidgetPatch", f.namespace, "other")
	later := f.another(nil)
	_, err := later.Resource("namesake").Up(object.Object)
	require.NoError(t, err)
	r = r.On(later)
	require.NoError(t, r.Import(id))
	assert.Empty(t, r.ID, "a kind whose own name ends in Patch has no such object")
}

func TestImport(t *testing.T) {
	f := setUp(t, nil)
	secret := cluster.Apply(t, tc.Secret(f.namespace, "login", map[string]string{"password": "hunter22"},
		tc.Annotate("kubectl.kubernetes.io/last-applied-configuration", `{"stringData":{"password":"hunter22"}}`)))
	r := f.Resource("login")
	r.Type = plugin.Token("v1", "Secret")
	require.NoError(t, r.Import(resource.ID(f.namespace+"/login")))
	assert.Equal(t, tc.Map{
		"apiVersion": "v1", "kind": "Secret", "metadata": tc.Map{"name": "login", "namespace": f.namespace},
		"type": "Opaque", "data": secret.Object["data"],
	}, plugin.Plain(r.Inputs))
	assert.True(t, plugin.IsSecret(r.Inputs, "data"))
	assert.True(t, plugin.IsSecret(r.Outputs, `metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]`))
	f.up(r, tc.Secret(f.namespace, "login", map[string]string{"password": "hunter22"}, tc.Set("type", "Opaque")), plugin.OpSame)

	namespace := f.Resource("namespace")
	namespace.Type = plugin.Token("v1", "Namespace")
	require.NoError(t, namespace.Import(resource.ID(f.namespace)))
	assert.Equal(t, "Active", plugin.Get(namespace.Outputs, "status.phase"))
	assert.ErrorContains(t, namespace.On(f.Plugin).Import("a/b/c"), "not the ID")
}
