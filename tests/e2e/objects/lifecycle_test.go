package objects_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	sdk "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func TestStateHasUpstreamsShape(t *testing.T) {
	f := setUp(t, nil)
	assert.Empty(t, f.proxy.Requests(faultproxy.All), "Configure made a request")
	r := f.create(tc.ConfigMap("", "settings", map[string]string{"a": "1"}))

	assert.Equal(t, resource.ID(f.namespace+"/settings"), r.ID)
	assert.Equal(t, plugin.Plain(r.Inputs), plugin.Get(r.Outputs, "__inputs"))
	assert.Equal(t, "v1", plugin.Get(r.Outputs, "__initialApiVersion"))
	assert.Regexp(t, `^pulumi-kubernetes-[0-9a-f]{8}$`, plugin.Get(r.Outputs, "__fieldManager"))
	assert.Equal(t, "pulumi-kubernetes", plugin.Get(r.Outputs, "metadata.managedFields[0].manager"))
	assert.Nil(t, plugin.Get(r.Outputs, "metadata.annotations"))

	require.NoError(t, r.Delete())
	assert.Nil(t, cluster.Get(t, f.configMap(nil)))
}

func TestUnchangedInputsNeedNoRequest(t *testing.T) {
	f := setUp(t, nil)
	web := f.deployment(
		tc.InContainer("resources", tc.Map{"limits": tc.Map{"cpu": 0.5, "memory": "1024Mi"}, "requests": tc.Map{}}),
		tc.InContainer("args", []string{}), tc.InContainer("env", []tc.Map{{"name": "EMPTY", "value": ""}}),
		tc.InPod("hostNetwork", false), tc.InPod("affinity", nil), tc.Set("spec.strategy", nil),
	)
	r := f.create(web)
	require.NoError(t, r.Refresh())
	before := len(f.proxy.Requests(faultproxy.All))
	f.up(r, web, plugin.OpSame)
	assert.Len(t, f.proxy.Requests(faultproxy.All), before)
}

func TestBlanksThatTheServerFillsAreNoChange(t *testing.T) {
	f := setUp(t, nil)
	const rbac = "rbac.authorization.k8s.io/v1"
	for _, obj := range []*unstructured.Unstructured{
		tc.New(rbac, "Role", f.namespace, "none", tc.Set("rules", []string{})),
		tc.New(rbac, "RoleBinding", f.namespace, "none", tc.Set("roleRef", tc.Map{"apiGroup": "", "kind": "Role", "name": "none"})),
		tc.Service(f.namespace, "web", tc.Set("spec.ports", []tc.Map{{"port": 80, "targetPort": 0}})),
	} {
		r := f.create(obj)
		f.up(r, obj, plugin.OpSame)
		require.NoError(t, r.Refresh())
		f.up(r, obj, plugin.OpSame)
	}
}

func TestUpdateRemovesWhatLeftTheInputs(t *testing.T) {
	for name, config := range map[string]plugin.Map{"server-side": nil, "client-side": {"enableServerSideApply": "false"}} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, config)
			r := f.create(f.deployment(tc.Label("old", "1"), tc.InContainer("livenessProbe.httpGet.port", 80)))
			f.edit(f.deployment(), "operator", `{"metadata":{"annotations":{"theirs":"1"}}}`)

			// Until the old handler is gone, the new one is invalid.
			web := f.deployment(tc.InContainer("livenessProbe.tcpSocket.port", 80))
			f.up(r, web, plugin.OpUpdate)
			assert.Nil(t, f.live(web, "metadata.labels.old"))
			assert.Nil(t, f.live(web, "spec.template.spec.containers[0].livenessProbe.httpGet"))
			assert.Nil(t, f.live(web, `metadata.annotations["readywatch/create-id"]`))
			assert.Equal(t, "1", f.live(web, "metadata.annotations.theirs"))
			f.up(r, web, plugin.OpSame)
		})
	}
}

func TestSwitchingFromClientSideApply(t *testing.T) {
	f := setUp(t, plugin.Map{"enableServerSideApply": false})
	r := f.create(f.deployment(tc.Label("old", "1")))
	assert.Equal(t, "pulumi", f.live(f.deployment(), `metadata.labels["app.kubernetes.io/managed-by"]`))

	r = r.On(f.another(nil))
	f.up(r, f.deployment(tc.Label("old", "1")), plugin.OpSame)
	f.up(r, f.deployment(tc.InContainer("image", tc.ImageReady+"-2")), plugin.OpUpdate)
	assert.Nil(t, f.live(f.deployment(), "metadata.labels.old"))
}

func TestRefreshFindsDriftAndUpRepairsIt(t *testing.T) {
	f := setUp(t, nil)
	web := f.deployment(tc.Label("tier", "web"))
	r := f.create(web)
	f.edit(web, "kubectl-edit", `{"metadata":{"labels":{"tier":"db"}}}`)

	require.NoError(t, r.Refresh())
	assert.Equal(t, "db", plugin.Get(r.Inputs, "metadata.labels.tier"))
	step := f.up(r, web, plugin.OpUpdate)
	assert.Equal(t, map[string]sdk.PropertyDiff{"metadata.labels.tier": {Kind: sdk.DiffUpdate}}, step.Diff.DetailedDiff)
	assert.Equal(t, "web", f.live(web, "metadata.labels.tier"))

	require.NoError(t, cluster.For(web).Delete(t.Context(), "web", metav1.DeleteOptions{}))
	require.NoError(t, r.On(f.Plugin).Delete(), "a missing object is deleted already")
	gone := r.On(f.Plugin)
	require.NoError(t, gone.Refresh())
	assert.Empty(t, gone.ID)
	f.up(r, f.deployment(), plugin.OpUpdate)
	assert.NotNil(t, cluster.Get(t, web))
}

func TestAutoNames(t *testing.T) {
	f := setUp(t, nil)
	r := f.Resource("settings")
	unnamed := func(data string) tc.Map {
		return tc.Map{"apiVersion": "v1", "kind": "ConfigMap", "data": tc.Map{"a": data}}
	}
	_, err := r.Up(unnamed("1"))
	require.NoError(t, err)
	first := r.ID
	assert.Regexp(t, `/settings-[0-9a-f]{8}$`, first)

	step, err := r.Up(unnamed("1"))
	require.NoError(t, err)
	assert.Equal(t, plugin.OpSame, step.Op)
	step, err = r.Up(unnamed("2"))
	require.NoError(t, err)
	assert.Equal(t, plugin.OpReplace, step.Op)
	assert.False(t, step.Diff.DeleteBeforeReplace)
	assert.NotEqual(t, first, r.ID)

	proposed := f.Resource("other")
	proposed.Autonaming = &sdk.AutonamingOptions{Mode: sdk.AutonamingModeEnforce, ProposedName: "chosen"}
	checked, err := proposed.Check(unnamed("1"))
	require.NoError(t, err)
	assert.Equal(t, "chosen", plugin.Get(checked, "metadata.name"))
	proposed.Autonaming.Mode = sdk.AutonamingModeDisabled
	_, err = proposed.Check(unnamed("1"))
	assert.ErrorContains(t, err, "autonaming is disabled")
}

func TestGenerateName(t *testing.T) {
	f := setUp(t, nil)
	generated := tc.Map{"apiVersion": "v1", "kind": "ConfigMap", "metadata": tc.Map{"generateName": "job-"}}
	_, err := f.Resource("a").Check(generated)
	assert.ErrorContains(t, err, "generateName")

	r := f.another(plugin.Map{"enableServerSideApply": false}).Resource("a")
	_, err = r.Up(generated)
	require.NoError(t, err)
	assert.Regexp(t, `/job-\w{5}$`, r.ID)
	require.NoError(t, r.Refresh())
	step, err := r.Up(generated)
	require.NoError(t, err)
	assert.Equal(t, plugin.OpSame, step.Op)
}

func TestReplacement(t *testing.T) {
	f := setUp(t, nil)
	r := f.create(f.configMap(map[string]string{"a": "1"}))
	uid := f.live(f.configMap(nil), "metadata.uid")

	_, err := r.Up(f.configMap(map[string]string{"not a key": "1"}).Object)
	assert.ErrorContains(t, err, "needs replacing, but the API server refused it")
	assert.Equal(t, uid, f.live(f.configMap(nil), "metadata.uid"), "an invalid replacement cost the old object")

	assert.True(t, f.up(r, f.configMap(map[string]string{"a": "2"}), plugin.OpReplace).Diff.DeleteBeforeReplace)
	f.up(r.On(f.another(plugin.Map{"enableConfigMapMutable": true})), f.configMap(map[string]string{"a": "3"}), plugin.OpUpdate)
}

func TestUnknownValues(t *testing.T) {
	f := setUp(t, nil)
	web := f.deployment()
	r := f.create(web)
	before := len(f.proxy.Requests(faultproxy.All))
	for path, op := range map[string]plugin.Op{"spec.replicas": plugin.OpUpdate, "spec": plugin.OpReplace, "metadata": plugin.OpReplace} {
		step, err := r.Preview(tc.With(web, tc.Set(path, sdk.UnknownStringValue)).Object)
		require.NoError(t, err)
		assert.Equal(t, op, step.Op, path)
		assert.True(t, step.Outputs.ContainsUnknowns(), path)
	}
	assert.Len(t, f.proxy.Requests(faultproxy.All), before)
}

func TestCustomResourceInTheRunOfItsDefinition(t *testing.T) {
	f := setUp(t, plugin.Map{"skipAwait": false})
	crd, widget := f.widgets()
	definition, instance := f.Resource("crd"), f.Resource("widget")
	_, err := definition.Preview(crd.Object)
	require.NoError(t, err)
	_, err = instance.Preview(widget.Object)
	require.NoError(t, err)
	f.up(definition, crd, plugin.OpCreate)
	f.up(instance, widget, plugin.OpCreate)

	// In a later run, the instance uses a field that the definition gains.
	later := f.another(nil)
	definition, instance = definition.On(later), instance.On(later)
	crd, widget = tc.With(crd, widgetFields("size", "weight")), tc.With(widget, tc.Set("spec.weight", 2))
	_, err = definition.Preview(crd.Object)
	require.NoError(t, err)
	step, err := instance.Preview(widget.Object)
	require.NoError(t, err)
	assert.Equal(t, plugin.OpUpdate, step.Op)
	f.up(definition, crd, plugin.OpUpdate)
	_, err = instance.Up(widget.Object)
	require.NoError(t, err)
	assert.InDelta(t, 2, f.live(widget, "spec.weight"), 0)

	require.NoError(t, definition.Delete())
	require.NoError(t, instance.On(f.another(nil)).Delete(), "a missing kind is deleted already")
}

func TestSchemaExtensionsKeepEachSpelling(t *testing.T) {
	f := setUp(t, nil)
	crd, _ := f.widgets(tc.Set("spec.preserveUnknownFields", false), tc.Set("status", tc.Map{}),
		tc.Set("spec.versions", []tc.Map{{"name": "v1", "served": true, "storage": true, "schema": tc.Map{
			"openAPIV3Schema": tc.Map{"type": "object", "description": "", "x_kubernetes_preserve_unknown_fields": true},
		}}}))
	r := f.create(crd)
	const schema = "spec.versions[0].schema.openAPIV3Schema"
	assert.Equal(t, true, plugin.Get(r.Inputs, schema+`["x-kubernetes-preserve-unknown-fields"]`))
	assert.Equal(t, true, plugin.Get(r.Outputs, schema+".x_kubernetes_preserve_unknown_fields"))
	assert.Equal(t, true, plugin.Get(r.Outputs, "__inputs."+schema+".x_kubernetes_preserve_unknown_fields"))
	assert.Equal(t, resource.ID(crd.GetName()), r.ID)
	f.up(r, crd, plugin.OpSame)
}

func TestAPIVersionChangeIsAnUpdate(t *testing.T) {
	f := setUp(t, nil)
	hpa := tc.New("autoscaling/v1", "HorizontalPodAutoscaler", f.namespace, "web",
		tc.Set("spec", tc.Map{"maxReplicas": 3, "scaleTargetRef": tc.Map{"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}}))
	r := f.create(hpa)
	r.Type = plugin.Token("autoscaling/v2", hpa.GetKind())
	hpa = tc.With(hpa, tc.Set("apiVersion", "autoscaling/v2"), tc.Set("spec.maxReplicas", 4))
	f.up(r, hpa, plugin.OpUpdate)
	assert.Equal(t, "autoscaling/v1", plugin.Get(r.Outputs, "__initialApiVersion"))
	f.up(r, hpa, plugin.OpSame)
}

func TestReplaceUnreadySparesWhatHoldsData(t *testing.T) {
	f := setUp(t, nil)
	never := []tc.Edit{tc.Annotate("pulumi.com/replaceUnready", "true"), tc.Annotate("pulumi.com/skipAwait", "true"), tc.Annotate("pulumi.com/waitFor", "condition=Never")}
	f.up(f.create(f.deployment(never...)), f.deployment(never...), plugin.OpReplace)
	claim := tc.Claim(f.namespace, "data", never...)
	r := f.create(claim)
	f.up(r, claim, plugin.OpSame)
	assert.Contains(t, r.Logs().Warnings().String(), "is ignored on a PersistentVolumeClaim")
}
