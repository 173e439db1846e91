package objects_test

import (
	"encoding/base64"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func TestUnknownFields(t *testing.T) {
	f := setUp(t, nil)
	typo := tc.InContainer("imagePulPolicy", "Always")
	const path = "spec.template.spec.containers[0].imagePulPolicy"
	r := f.Resource("web")
	_, err := r.Up(f.deployment(typo).Object)
	assert.ErrorContains(t, err, "unknown field "+path)
	assert.Empty(t, r.ID)

	f.up(r, f.deployment(), plugin.OpCreate)
	f.up(r, f.deployment(typo), plugin.OpSame)
	assert.Contains(t, r.Logs().Warnings().String(), path)
	_, err = r.Up(f.deployment(typo, tc.Label("new", "1")).Object)
	assert.ErrorContains(t, err, "imagePulPolicy")
	assert.Empty(t, r.InitErrors)

	_, err = f.another(plugin.Map{"rejectUnknownResources": true}).Resource("web").Check(f.deployment(typo).Object)
	assert.ErrorIs(t, err, plugin.ErrCheckFailed)
}

func TestUnknownFieldsOfACustomKind(t *testing.T) {
	f := setUp(t, plugin.Map{"skipAwait": false})
	crd, widget := f.widgets()
	f.create(crd)
	r := f.create(widget).On(f.another(nil))
	f.up(r, tc.With(widget, tc.Set("spec.sise", 2)), plugin.OpSame)
	assert.Contains(t, r.Logs().Warnings().String(), "spec.sise")
}

func TestBadInputsNameTheCause(t *testing.T) {
	f := setUp(t, nil)
	for want, inputs := range map[string]tc.Map{
		"pulumi.com/waitFor":                     f.configMap(nil, tc.Annotate("pulumi.com/waitFor", "ready")).Object,
		`"5m" is not a number of seconds`:        f.configMap(nil, tc.Annotate("pulumi.com/timeoutSeconds", "5m")).Object,
		`"yes" is not a switch`:                  f.configMap(nil, tc.Annotate("pulumi.com/skipAwait", "yes")).Object,
		"write pulumi.com/skipAwait":             f.configMap(nil, tc.Annotate("pulumi.com/skipawait", "true")).Object,
		"foreground, background or orphan":       f.configMap(nil, tc.Annotate("pulumi.com/deletionPropagationPolicy", "now")).Object,
		"put it in quotes":                       f.configMap(nil, tc.Set("metadata.name", 7)).Object,
		"declare each of its items":              {"apiVersion": "v1", "kind": "ConfigMapList"},
		"does not serve Gadget in nosuch.test/v": tc.New("nosuch.test/v1", "Gadget", "", "g").Object,
		"does not serve Ingress in extensions":   tc.New("extensions/v1beta1", "Ingress", "", "i").Object,
		"does not serve Secret in ../api":        tc.New("../api", "Secret", "", "s").Object,
		"create the namespace":                   tc.ConfigMap("nowhere", "settings", nil).Object,
		"spec.replicas: Invalid value":           f.deployment(tc.Set("spec.replicas", -1)).Object,
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r := f.Resource(want)
			r.Timeout = 8 * time.Second // a missing kind or namespace is given time to appear
			_, err := r.Up(inputs)
			assert.ErrorContains(t, err, want)
			assert.Empty(t, r.ID)
		})
	}
}

func TestMalformedAnnotationThatAStackAlreadyHas(t *testing.T) {
	f := setUp(t, nil)
	r := f.create(f.configMap(nil))
	odd := f.configMap(nil, tc.Annotate("pulumi.com/timeoutSeconds", "5m"))
	r.Inputs = plugin.Properties(odd.Object)
	_, err := r.Check(odd.Object)
	require.NoError(t, err)
	assert.Contains(t, r.Logs().Warnings().String(), "It is ignored")
}

func TestSecretsStaySecret(t *testing.T) {
	f := setUp(t, nil)
	secret := tc.Secret(f.namespace, "login", map[string]string{"password": "hunter22"}).Object
	secret["metadata"].(tc.Map)["annotations"] = tc.Map{"hint": plugin.Secret("a hunter"), "open": "1"}
	r := f.Resource("login")
	_, err := r.Up(secret)
	require.NoError(t, err)
	require.NoError(t, r.Refresh())
	assert.Equal(t, base64.StdEncoding.EncodeToString([]byte("hunter22")), plugin.Get(r.Inputs, "data.password"))
	for _, path := range []string{"data", "metadata.annotations.hint"} {
		assert.True(t, plugin.IsSecret(r.Inputs, path), path)
		assert.True(t, plugin.IsSecret(r.Outputs, path), path)
		assert.True(t, plugin.IsSecret(r.Outputs, "__inputs."+path), path)
	}
	assert.False(t, plugin.IsSecret(r.Outputs, "metadata.annotations.open"))

	for _, echoed := range []any{plugin.Secret("not/a/label value"), "hunter22!"} {
		inputs := f.configMap(nil).Object
		inputs["metadata"].(tc.Map)["labels"] = tc.Map{"a": echoed}
		_, err = f.Resource("leaky").Up(inputs)
		require.ErrorContains(t, err, "[secret]")
		assert.NotRegexp(t, "not/a/label|hunter22", err.Error()+f.Logs().String()+f.Plugin.Output())
	}
}

func TestStateFromBeforeVersionFour(t *testing.T) {
	f := setUp(t, nil)
	live := cluster.Apply(t, f.configMap(nil))
	r := f.Resource("settings")
	r.Type, r.ID = plugin.Token("v1", "ConfigMap"), "any/settings"
	r.Inputs = plugin.Properties(f.configMap(nil).Object)
	r.Outputs = plugin.Properties(tc.Map{"inputs": f.configMap(nil).Object, "live": live.Object})
	_, err := r.Up(f.configMap(nil).Object)
	for _, err := range []error{err, r.Refresh(), r.Delete()} {
		assert.ErrorContains(t, err, "with pulumi-kubernetes 4.x")
	}
}
