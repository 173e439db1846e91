package objects_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	sdk "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// freeFormWidget defines a kind that takes any spec and status.
func (f *fixture) freeFormWidget(edits ...tc.Edit) *unstructured.Unstructured {
	group := f.namespace + ".example.test"
	f.create(tc.CRD(group, "Widget", true))
	return tc.New(group+"/v1", "Widget", f.namespace, "w", edits...)
}

// answer patches an object, or a subresource of it, as its controller would.
func (f *fixture) answer(obj *unstructured.Unstructured, patch tc.Map, subresource ...string) {
	f.Helper()
	encoded, err := json.Marshal(patch)
	require.NoError(f, err)
	_, err = cluster.For(obj).Patch(f.Context(), obj.GetName(), types.MergePatchType, encoded, metav1.PatchOptions{}, subresource...)
	require.NoError(f, err)
}

func TestARefreshDoesNotForgetAFailedWait(t *testing.T) {
	f := setUp(t, nil)
	condition := func(kind string) tc.Map {
		return tc.Map{"status": tc.Map{"conditions": []tc.Map{{"type": kind, "status": "True", "observedGeneration": 1}}}}
	}
	widget := f.freeFormWidget()
	r := f.create(widget).On(f.another(plugin.Map{"skipAwait": false}))
	f.answer(widget, condition("Stalled"), "status")
	require.NoError(t, r.Refresh())
	require.Empty(t, r.InitErrors, "no wait has failed")

	_, err := r.Up(tc.With(widget, tc.Annotate("a", "b")).Object)
	require.ErrorContains(t, err, "stalled")
	for range 2 {
		require.NoError(t, r.Refresh())
		require.Len(t, r.InitErrors, 1, "the next update would pass without waiting")
	}

	f.answer(widget, condition("Ready"), "status")
	require.NoError(t, r.Refresh())
	assert.Empty(t, r.InitErrors)
	assert.NotContains(t, r.Outputs, resource.PropertyKey("__unready"))
}

func TestAControllersCopiesOfASecretStaySecret(t *testing.T) {
	f := setUp(t, nil)
	widget := f.freeFormWidget()
	widget.Object["spec"] = tc.Map{"password": plugin.Secret("hunter22"), "users": []any{tc.Map{"token": plugin.Secret("opensesame")}}}
	r := f.Resource("w")
	_, err := r.Up(widget.Object)
	require.NoError(t, err)
	f.answer(widget, tc.Map{"status": tc.Map{"phase": "Synced", "seen": tc.Map{"url": "db://me:hunter22@db", "users": []string{"opensesame"}}}}, "status")
	f.answer(widget, tc.Map{"metadata": tc.Map{"annotations": tc.Map{"handled": `{"password":"hunter22"}`, "other": "{}"}}})

	require.NoError(t, r.Refresh())
	for path, secret := range map[string]bool{
		"status.seen.url": true, "status.seen.users": true, "metadata.annotations.handled": true,
		"status.phase": false, "metadata.annotations.other": false,
	} {
		assert.Equal(t, secret, plugin.IsSecret(r.Outputs, path), path)
	}
}

func TestARefreshQuotesNoSecret(t *testing.T) {
	f := setUp(t, nil)
	inputs := f.configMap(nil, tc.Annotate("pulumi.com/waitFor", "jsonpath={.data.password}=other"), tc.Annotate("pulumi.com/skipAwait", "false")).Object
	inputs["data"] = tc.Map{"password": plugin.Secret("hunter22")}
	r := f.Resource("settings")
	r.Timeout = 5 * time.Second
	_, err := r.Up(inputs)
	require.ErrorContains(t, err, "is not ready")

	r = r.On(f.another(nil))
	require.NoError(t, r.Refresh())
	require.Len(t, r.InitErrors, 1)
	assert.NotContains(t, r.InitErrors[0], "hunter22")
}

func TestAnUpsertedObjectOutlivesItsOldResource(t *testing.T) {
	f := setUp(t, nil)
	before := f.create(f.configMap(map[string]string{"a": "1"}))
	next, obj := f.another(plugin.Map{"upsertExistingObjects": true}), f.configMap(map[string]string{"a": "1"})
	renamed := next.Resource("renamed")
	f.up(renamed, obj, plugin.OpCreate)

	require.NoError(t, before.On(next).Delete())
	assert.Equal(t, tc.Map{"a": "1"}, f.live(obj, "data"))
	require.NoError(t, renamed.Delete())
	assert.Nil(t, cluster.Get(t, obj))
}

func TestAnUnansweredCreateClaimsOnlyARandomName(t *testing.T) {
	f := setUp(t, nil)
	cluster.Apply(t, f.configMap(nil))
	f.create(tc.ConfigMap(f.namespace, "first-contact", nil))
	f.proxy.Inject(faultproxy.All, faultproxy.Hang)
	for settings, claimed := range map[*sdk.AutonamingOptions]bool{
		nil: true, {ProposedName: "settings", Mode: sdk.AutonamingModeEnforce}: false,
	} {
		r := f.Resource("settings")
		r.Autonaming, r.Timeout = settings, time.Second
		_, err := r.Up(plugin.Map{"apiVersion": "v1", "kind": "ConfigMap"})
		require.Error(t, err)
		assert.Equal(t, claimed, r.ID != "", "%v", settings)
	}
}
