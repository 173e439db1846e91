package release

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func TestValues(t *testing.T) {
	t.Parallel()
	sub := charttest.New("sub", "1.0.0").With("values.yaml", "limits: {cpu: 1, memory: 2}\nexports: {shared: {port: 80}}").
		WithConfigMap("{{ .Chart.Name }}", map[string]string{"limits": "{{ toJson .Values.limits }}", "zone": "{{ .Values.global.zone }}"})
	r := newRig(t, charttest.New("shop", "1.0.0").WithSubchart(sub).
		WithMetadata("dependencies:\n- {name: sub, version: 1.0.0, alias: cache, condition: cache.enabled, import-values: [shared]}\n").
		With("values.yaml", "own: {a: 1, unset: null}\ncache: {enabled: true, limits: {cpu: null}}\nglobal: {zone: north}").
		WithConfigMap("settings", map[string]string{"own": "{{ toJson .Values.own }}", "port": "{{ .Values.port }}"}))

	r.up(values(props{"own": props{"b": 2}}))
	assert.Equal(t, `{"a":1,"b":2,"unset":null}`, r.setting("own"), "as in Helm 3, a default may be null")
	assert.Equal(t, "80", r.setting("port"))
	assert.Equal(t, props{"limits": `{"memory":2}`, "zone": "north"}, field(r.configMap("cache"), "data"))

	r.up(values(props{"own": props{"a": nil, "b": 2}, "cache": props{"enabled": false}}))
	assert.Equal(t, `{"b":2,"unset":null}`, r.setting("own"))
	assert.Nil(t, r.configMap("cache"))

	reusing := props{"reuseValues": true, "values": props{"own": props{"c": 3}}}
	r.up(reusing)
	assert.Contains(t, r.setting("own"), `"b":2,"c":3`)
	r.refresh()
	r.unchanged(reusing)

	r.up(over(reusing, props{"resetValues": true}))
	assert.Equal(t, `{"a":1,"c":3,"unset":null}`, r.setting("own"))
}

func TestSecrets(t *testing.T) {
	t.Parallel()
	r := newRig(t, with(settings(), tc.Service("", "web", tc.Set("spec.type", "{{ .Values.db.type }}"))).
		WithConfigMap("named-{{ .Values.token }}", nil))
	given := func(serviceType string) props {
		return props{
			"valueYamlFiles": []any{textAsset(t, "db: {host: open}"), plugin.Secret(textAsset(t, "db: {type: "+serviceType+"}"))},
			"values":         props{"token": plugin.Secret("swordfish"), "list": []any{"a", plugin.Secret("hidden-item")}},
		}
	}
	hidden := func() {
		t.Helper()
		for _, path := range []string{"values.db.type", "values.token", "values.list[1]"} {
			assert.True(t, plugin.IsSecret(r.Outputs, path), path)
		}
		assert.False(t, plugin.IsSecret(r.Outputs, "values.db.host"))
		assert.True(t, plugin.IsSecret(r.Outputs, "resourceNames"))
	}
	assert.True(t, plugin.IsSecret(r.preview(given("marlin-2")).Outputs, "values.db.type"))
	err := r.try(given("marlin-2"))
	assert.ErrorContains(t, err, `Unsupported value: "[secret]"`)
	assert.NotRegexp(t, "marlin|swordfish", fmt.Sprint(err, r.Logs()))
	assert.True(t, plugin.IsSecret(r.Inputs, "values.db.type"))
	hidden()

	r.up(given("NodePort"))
	r.restart(nil)
	r.refresh()
	hidden()
	r.up(props{"reuseValues": true})
	hidden()
	r.refresh()
	hidden()
}

func TestHooks(t *testing.T) {
	t.Parallel()
	r := newRig(t, with(settings(),
		tc.Job("", "migrate", "{{ .Values.image }}-slow-300ms-finished", hook("pre-install,pre-upgrade")),
		tc.Pod("", "smoke", tc.ImageSlow+"-300ms-finished", hook("post-install"), tc.InPod("restartPolicy", "Never")),
		tc.ConfigMap("", "passing", nil, hook("post-install"), tc.Annotate("helm.sh/hook-delete-policy", "hook-succeeded")),
		tc.ConfigMap("", "farewell", nil, hook("post-delete")),
	))
	r.base["skipAwait"] = true
	migration := func() object { return r.live("batch/v1", "Job", "migrate") }
	r.preview(nil)
	assert.Contains(t, r.said(), "> Job migrate runs as a pre-install hook")
	r.up(nil)
	assert.EqualValues(t, 1, field(migration(), "status", "succeeded"))
	assert.Equal(t, "Succeeded", field(r.live("v1", "Pod", "smoke"), "status", "phase"))
	assert.Nil(t, r.configMap("passing"))

	first := migration().GetUID()
	r.up(props{"disableWebhooks": true})
	assert.Equal(t, first, migration().GetUID())
	r.up(props{"disableCRDHooks": true})
	assert.NotEqual(t, first, migration().GetUID())

	require.NoError(t, r.Delete())
	assert.NotNil(t, r.configMap("farewell"))
	assert.Nil(t, r.configMap("settings"))
}

func TestFailedHook(t *testing.T) {
	t.Parallel()
	for _, failing := range []object{
		tc.Job("", "migrate", tc.ImageFailing, hook("pre-install")),
		tc.Pod("", "migrate", tc.ImageFailing, hook("pre-install"), tc.InPod("restartPolicy", "Never")),
	} {
		r := newRig(t, with(settings(), failing))
		err := r.try(nil)
		assert.ErrorContains(t, err, fmt.Sprintf(`failed pre-install: %s "%s/migrate" is not done`, failing.GetKind(), r.ns))
		assert.ErrorContains(t, err, tc.CrashLog)
		assert.Nil(t, r.configMap("settings"))
		r.revisions("failed")
	}
}

func TestCRDs(t *testing.T) {
	t.Parallel()
	r := newRig(t, settings())
	crd := tc.CRD(r.group(), "Widget", true, tc.Set("spec.scope", "Cluster"))
	text, err := yaml.Marshal(crd.Object)
	require.NoError(t, err)
	needs := settings().With("templates/needs.yaml", `{{ if not (.Capabilities.APIVersions.Has "`+r.group()+`/v1/Widget") }}{{ fail "no widgets" }}{{ end }}`)
	widget := tc.New(r.group()+"/v1", "Widget", "", "one")

	r.edit(needs)
	_, err = r.Preview(r.base)
	assert.ErrorContains(t, err, "no widgets")
	r.edit(with(settings(), widget).With("crds/widget.yaml", string(text)))
	assert.ErrorContains(t, r.try(props{"skipCrds": true}), "the cluster does not serve Widget")
	assert.Empty(t, r.ID)

	r.edit(with(needs, widget).With("crds/widget.yaml", string(text)))
	r.preview(nil)
	checked, err := r.plugin.Resource("instance").Check(widget.Object)
	require.NoError(t, err)
	assert.Nil(t, plugin.Get(checked, "metadata.namespace"), "the preview has told of the kind's scope")

	for range 2 { // the second time, the CRD is there already
		r.up(nil)
		assert.NotNil(t, cluster.Get(t, widget))
		require.NoError(t, r.Delete())
		assert.Nil(t, cluster.Get(t, widget))
		assert.NotNil(t, cluster.Get(t, crd))
	}
}

func TestPreviewOfALookup(t *testing.T) {
	t.Parallel()
	looksUp := func(name string) charttest.Chart {
		return settings().With("templates/needs.yaml", `{{ if not (lookup "v1" "Secret" .Release.Namespace "`+name+`") }}{{ fail "no password" }}{{ end }}`)
	}
	r := newRig(t, looksUp("database"))
	r.preview(nil)
	assert.Contains(t, r.said(), "looks up Secret database, which this update may create first")
	assert.ErrorContains(t, r.try(nil), "no password")
	cluster.Apply(t, tc.Secret(r.ns, "database", nil))
	r.up(nil)

	r.edit(looksUp("shop-password"))
	_, err := r.Preview(r.base)
	assert.ErrorContains(t, err, "no password")
}

func TestBadCharts(t *testing.T) {
	t.Parallel()
	r := newRig(t, with(settings(), tc.Deployment("", "web", tc.ImageReady, 0, tc.Set("spec.replcas", 3))))
	r.up(props{"disableOpenapiValidation": true})
	assert.Empty(t, r.said())
	r.up(nil)
	assert.Regexp(t, `Deployment ".*/web": .*unknown field "spec.replcas"`, r.said())
	r.refresh()
	r.unchanged(nil)

	cluster.Apply(t, tc.ConfigMap(r.ns, "theirs", nil))
	for message, chart := range map[string]charttest.Chart{
		"cannot be imported into the current release": settings().WithConfigMap("theirs", nil),
		"does not pass lint":                          settings().With("templates/notes.md", "{{/* not a template's suffix */}}"),
		"must be quoted|cannot unmarshal|not a string": settings().With("templates/a.yaml",
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {on-call: true}}}"),
	} {
		r.edit(chart)
		assert.Regexp(t, message, r.try(props{"lint": message == "does not pass lint"}))
	}
	r.revisions("superseded", "deployed")
}

func TestInstallAndUpgradeOptions(t *testing.T) {
	t.Parallel()
	r := newRig(t, shop())
	r.ns += "-new"
	r.base = over(r.base, props{
		"namespace": r.ns, "createNamespace": true, "maxHistory": 2, "lint": true,
		"postrender": charttest.Script(t, "sed s/red/crimson/"),
	})
	r.up(nil)
	assert.Equal(t, "crimson", r.setting("colour"))

	cluster.Apply(t, tc.ConfigMap(r.ns, "settings", map[string]string{"added": "by hand"}))
	pod := func() string {
		pods, err := cluster.Client().CoreV1().Pods(r.ns).List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		require.Len(t, pods.Items, 1)
		return pods.Items[0].Name
	}
	first := pod()
	r.up(props{"recreatePods": true})
	assert.NotEqual(t, first, pod())
	assert.Equal(t, "by hand", r.setting("added"))

	r.up(props{"forceUpdate": true})
	assert.Nil(t, r.setting("added"))
	assert.Equal(t, map[string]string{"shop.v2": "superseded", "shop.v3": "deployed"}, history(t, r.ns))
}

func TestTakeOwnership(t *testing.T) {
	t.Parallel()
	r := newRig(t, settings())
	cluster.Apply(t, tc.ConfigMap(r.ns, "settings", map[string]string{"colour": "blue"}))
	require.ErrorContains(t, r.try(nil), "invalid ownership metadata")
	r.up(props{"takeOwnership": true})
	assert.Equal(t, "red", r.setting("colour"))

	cluster.Apply(t, tc.ConfigMap(r.ns, "later", nil))
	r.edit(with(settings(), tc.ConfigMap("", "later", nil)))
	r.up(props{"takeOwnership": true})
	assert.Equal(t, "shop", r.configMap("later").GetAnnotations()["meta.helm.sh/release-name"])

	r.up(props{"takeOwnership": false})
	r.unchanged(nil)
	r.revisions("superseded", "deployed")
}

func TestConfigMapDriver(t *testing.T) {
	t.Parallel()
	r := newRig(t, settings())
	r.restart(props{"helmReleaseSettings": props{"driver": "configmap"}})
	r.up(nil)
	r.up(values(props{"colour": "blue"}))
	assert.Equal(t, "deployed", r.configMap("sh.helm.release.v1.shop.v2").GetLabels()["status"])
	r.revisions()
	require.NoError(t, r.Delete())
	assert.Nil(t, r.configMap("sh.helm.release.v1.shop.v1"))
}
