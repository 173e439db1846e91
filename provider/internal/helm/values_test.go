package helm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	release "helm.sh/helm/v4/pkg/release/v1"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
)

// Each case gives what Helm 3.20 shows the subchart.
var defaultsCases = map[string]struct{ sub, parent, given, want string }{
	"default nulls stay":             {"{b: {c: null}}", "", "", `{"b": {"c": null}, "global": {}}`},
	"a parent's null removes":        {"{a: 1, b: {c: 1, d: 1}}", "sub: {a: null, b: {c: null}}", "", `{"b": {"d": 1}, "global": {}}`},
	"a given null removes":           {"{a: 1, b: {c: 1, d: 1}}", "sub: {a: 2}", "sub: {a: null, b: {c: null}}", `{"b": {"d": 1}, "global": {}}`},
	"a null without a default stays": {"{b: {c: null}}", "", "sub: {b: {c: null, d: null}}", `{"b": {"c": null, "d": null}, "global": {}}`},
	"lists and other types replace":  {"{a: [1, 2], b: {c: 1}, d: 1}", "", "sub: {a: [3], b: 1, d: {e: 1}}", `{"a": [3], "b": 1, "d": {"e": 1}, "global": {}}`},
	"globals come from above":        {"global: {a: 1, m: {b: 1, c: 1}}", "global: {a: 2, m: {b: 2}}", "global: {e: 3}", `{"global": {"a": 2, "e": 3, "m": {"b": 2, "c": 1}}}`},
}

func TestDefaults(t *testing.T) {
	h := newHome(t).connected(shared.Kubeconfig())
	for name, c := range defaultsCases {
		t.Run(name, func(t *testing.T) {
			sub := charttest.New("sub", "1.0.0").With("values.yaml", c.sub).WithConfigMap("sub", map[string]string{"result": "{{ toJson .Values }}"})
			parent := charttest.New("parent", "1.0.0").WithMetadata("dependencies: [{name: sub, version: 1.0.0}]").With("values.yaml", c.parent).WithSubchart(sub)
			rendered, err := renderOffline(t, parent, helm.RenderOptions{Values: values(t, c.given)})
			require.NoError(t, err)
			assert.JSONEq(t, c.want, result(rendered.Objects[0]), "Render")

			installed := install(t, h, shared.Namespace(t), parent, values(t, c.given))
			objects, err := manifest.Decode("the release", []byte(installed.Manifest))
			require.NoError(t, err)
			require.Len(t, objects, 1)
			assert.JSONEq(t, c.want, result(objects[0]), "an install")
		})
	}
}

func install(t *testing.T, h home, namespace string, chart charttest.Chart, given fields) *release.Release {
	t.Helper()
	configuration, err := h.run(t).Configuration(t.Context(), namespace)
	require.NoError(t, err)
	loaded, given, err := h.load(t, helm.Source{Chart: chart.Dir(t)}).Resolved(given)
	require.NoError(t, err)
	i := action.NewInstall(configuration)
	i.ReleaseName, i.Namespace, i.WaitStrategy, i.DisableOpenAPIValidation = "demo", namespace, kube.HookOnlyStrategy, true
	_, err = i.RunWithContext(t.Context(), loaded, given)
	require.NoError(t, err)
	stored, err := configuration.Releases.Last("demo")
	require.NoError(t, err)
	return stored.(*release.Release)
}

func TestMergeValues(t *testing.T) {
	base, over := values(t, "{a: {b: 1, c: 1}, d: [1]}"), values(t, "{a: {c: null}, d: [2]}")
	assert.Equal(t, fields{"a": fields{"b": 1.0, "c": nil}, "d": []any{2.0}}, helm.MergeValues(base, over))
	assert.Equal(t, values(t, "{a: {b: 1, c: 1}, d: [1]}"), base)
}
