package release

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/asset"
	sdk "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func textAsset(t *testing.T, text string) *asset.Asset {
	t.Helper()
	a, err := asset.FromText(text)
	require.NoError(t, err)
	return a
}

func TestLifeCycle(t *testing.T) {
	t.Parallel()
	r := newRig(t, with(shop(), tc.ConfigMap("{{ .Release.Namespace }}", "extra", nil)).
		WithConfigMap("random", map[string]string{"token": "{{ randAlphaNum 12 }}"}))
	proxy := r.proxied()

	planned := r.preview(nil)
	assert.True(t, planned.Outputs["status"].IsComputed() && planned.Outputs["resourceNames"].IsComputed())
	assert.Contains(t, r.said(), "+ Deployment web\n+ Service web")
	assert.Empty(t, proxy.Requests(faultproxy.Writes))

	r.up(nil)
	assert.EqualValues(t, r.ns+"/shop", r.ID)
	assert.EqualValues(t, 1, field(r.web(), "status", "availableReplicas"))
	assert.Equal(t, props{
		"name": "shop", "namespace": r.ns, "revision": 1.0, "status": "deployed", "chart": "shop", "version": "1.0.0", "appVersion": "",
	}, r.output("status"))
	assert.Equal(t, props{
		"ConfigMap/v1": []any{"random", "settings", r.ns + "/extra"}, "Deployment.apps/apps/v1": []any{"web"}, "Service/v1": []any{"web"},
	}, r.output("resourceNames"))
	assert.True(t, r.Outputs["__inputs"].IsSecret())
	assert.Equal(t, plugin.Plain(r.Inputs), r.output("__inputs"))

	writes := len(proxy.Requests(faultproxy.Writes))
	assert.Equal(t, plugin.OpSame, r.up(nil).Op)
	r.refresh()
	assert.Equal(t, plugin.OpSame, r.up(nil).Op)
	assert.Equal(t, plugin.OpUpdate, r.up(props{"timeout": 400}).Op)
	assert.Len(t, proxy.Requests(faultproxy.Writes), writes, "nothing that is deployed has changed")
	r.unchanged(props{"timeout": 400})

	r.edit(shop())
	r.preview(values(props{"colour": "blue"}))
	assert.Contains(t, r.said(), "~ ConfigMap settings (data.colour)\n- ConfigMap extra\n- ConfigMap random")
	r.up(values(props{"colour": "blue"}))
	assert.Equal(t, "blue", r.setting("colour"))
	assert.Nil(t, r.configMap("extra"))

	r.up(nil)
	assert.Equal(t, "red", r.setting("colour"), "removing the last value takes effect")
	r.revisions("superseded", "superseded", "deployed")

	gone := r.On(r.plugin)
	require.NoError(t, r.Delete())
	assert.Nil(t, r.web())
	r.revisions()
	assert.NoError(t, gone.On(r.plugin).Delete())
	require.NoError(t, gone.Refresh())
	assert.Empty(t, gone.ID)

	assert.Empty(t, r.Logs().Warnings())
	for _, request := range proxy.Requests(faultproxy.All) {
		assert.NotContains(t, request.Path, "openapi")
	}
}

func TestCheckedInputs(t *testing.T) {
	t.Parallel()
	r := newRig(t, settings())
	checked, err := r.Check(over(r.base, props{
		"manifest": props{}, "resourceNames": props{}, "repositoryOpts": props{"username": "me"},
		"valueYamlFiles": []any{textAsset(t, "a: {b: 1, c: 2}\nd: 1"), textAsset(t, "a: {c: 3, e: null}")},
		"values":         props{"d": nil, "a": props{"b": 4}},
	}))
	require.NoError(t, err)
	want := props{
		"name": "shop", "namespace": r.ns, "chart": r.dir, "version": "1.0.0", "timeout": 300.0,
		"description": "", "postrender": "", "keyring": "",
		"values":         props{"a": props{"b": 4.0, "c": 3.0, "e": nil}, "d": nil},
		"repositoryOpts": props{"repo": "", "caFile": "", "certFile": "", "keyFile": "", "username": "me", "password": ""},
	}
	for _, flag := range []string{
		"allowNullValues", "atomic", "cleanupOnFail", "createNamespace", "dependencyUpdate", "devel", "disableCRDHooks",
		"disableOpenapiValidation", "disableWebhooks", "forceUpdate", "lint", "recreatePods", "renderSubchartNotes", "replace",
		"resetValues", "reuseValues", "skipAwait", "skipCrds", "verify", "waitForJobs",
	} {
		want[flag] = false
	}
	assert.Equal(t, want, plugin.Plain(checked))

	checked, err = r.Check(props{"chart": r.dir, "skipAwait": true, "maxHistory": 0})
	require.NoError(t, err)
	assert.Regexp(t, `^shop-[0-9a-f]{8}$`, plugin.Get(checked, "name"))
	assert.Equal(t, []any{0.0, 0.0}, []any{plugin.Get(checked, "timeout"), plugin.Get(checked, "maxHistory")})

	r.Autonaming = &sdk.AutonamingOptions{ProposedName: "proposed", Mode: sdk.AutonamingModePropose}
	checked, err = r.Check(props{"chart": r.dir})
	require.NoError(t, err)
	assert.Equal(t, "proposed", plugin.Get(checked, "name"))

	r.Autonaming.Mode = sdk.AutonamingModeDisabled
	for message, inputs := range map[string]props{
		"autonaming is disabled":                {"name": nil},
		`"Shop" cannot name a release`:          {"name": "Shop"},
		"timeout is of type string":             {"timeout": "5m"},
		"timeout is -1":                         {"timeout": -1},
		"values is of type array":               {"values": []any{1}},
		"valueYamlFiles[0]":                     {"valueYamlFiles": []any{textAsset(t, "a: [")}},
		"valueYamlFiles must be a list":         {"valueYamlFiles": "values.yaml"},
		`loading chart "./missing"`:             {"chart": "./missing"},
		filepath.Join(".gnupg", "pubring.gpg"):  {"verify": true},
		"library chart, which can only be a de": {"chart": settings().WithMetadata("type: library\n").Dir(t)},
	} {
		_, err := r.Check(over(r.base, inputs))
		assert.ErrorIs(t, err, plugin.ErrCheckFailed, message)
		assert.ErrorContains(t, err, message)
	}
}

func TestUnknownInputs(t *testing.T) {
	t.Parallel()
	r := newRig(t, settings())
	for _, key := range []string{"name", "namespace", "chart", "version", "values", "valueYamlFiles", "repositoryOpts", "skipAwait"} {
		assert.True(t, r.preview(props{key: plugin.Unknown()}).Outputs["status"].IsComputed(), key)
	}
	r.up(values(props{"colour": "blue"}))
	step := r.preview(values(props{"colour": plugin.Unknown()}))
	assert.Equal(t, []resource.PropertyKey{"values"}, step.Diff.ChangedKeys)
	assert.Equal(t, plugin.OpReplace, r.preview(props{"namespace": plugin.Unknown()}).Op)
}

func TestNames(t *testing.T) {
	t.Parallel()
	r := newRig(t, charttest.New("shop", "1.0.0").With("templates/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }}"))
	r.up(props{"name": nil})
	first := r.output("name").(string)
	r.unchanged(props{"name": nil})

	step := r.up(nil)
	assert.Equal(t, plugin.OpReplace, step.Op)
	assert.False(t, step.Diff.DeleteBeforeReplace)
	assert.Nil(t, r.configMap(first))
	r.revisions("deployed")

	second := r.plugin.Resource("second")
	second.Type = releaseType
	_, err := second.Up(r.base)
	assert.ErrorContains(t, err, "exists already (revision 1, deployed)")
	assert.Empty(t, second.ID)
	r.revisions("deployed")
}

func TestRepository(t *testing.T) {
	t.Parallel()
	versioned := func(version string) charttest.Chart {
		return charttest.New("shop", version).WithConfigMap("settings", map[string]string{"version": version})
	}
	repository := charttest.NewRepository(t, charttest.Options{Username: "me", Password: "sesame-1", TLS: true}, versioned("1.0.0"), versioned("2.0.0-rc.1"))
	r := newRig(t, settings())
	r.base["chart"], r.base["repositoryOpts"] = "shop", props{
		"repo": repository.URL, "username": "me", "password": plugin.Secret("sesame-1"),
		"caFile": charttest.WriteFile(t, filepath.Join(t.TempDir(), "ca.pem"), repository.CA),
	}
	r.up(props{"version": "^1"})
	assert.Equal(t, "1.0.0", r.output("version"))
	assert.True(t, plugin.IsSecret(r.Outputs, "repositoryOpts.password"))

	repository.Add(t, versioned("1.1.0"))
	r.restart(nil)
	r.up(props{"version": "^1"})
	assert.Equal(t, "1.1.0", r.setting("version"))

	r.helm("rollback", "shop", "1")
	r.refresh()
	r.IgnoreChanges = []string{"version"}
	r.unchanged(props{"version": "^1"})
	r.up(props{"version": "^1", "description": "still pinned"})
	assert.Equal(t, "1.0.0", r.setting("version"))

	r.IgnoreChanges = nil
	r.up(props{"devel": true})
	assert.Equal(t, "2.0.0-rc.1", r.setting("version"))
}

func TestHelmCLI(t *testing.T) {
	t.Parallel()
	r := newRig(t, shop().WithSubchart(charttest.New("sub", "1.0.0").With("templates/NOTES.txt", "from the subchart")))
	r.up(props{"description": "the first", "renderSubchartNotes": true})
	blue := values(props{"colour": "blue"})
	r.up(blue)

	assert.Regexp(t, `shop\s+`+r.ns+`\s+2\s.*deployed\s+shop-1.0.0`, r.helm("list"))
	assert.JSONEq(t, `{"colour": "blue"}`, r.helm("get", "values", "shop", "-o", "json"))
	assert.Contains(t, r.helm("get", "values", "shop", "--all"), tc.ImageReady)
	assert.Contains(t, r.helm("get", "manifest", "shop"), "kind: Deployment")
	assert.Contains(t, r.helm("get", "notes", "shop", "--revision", "1"), "from the subchart")
	assert.Contains(t, r.helm("history", "shop"), "the first")

	r.helm("rollback", "shop", "1")
	assert.Equal(t, "red", r.setting("colour"))
	r.refresh()
	assert.Equal(t, plugin.OpUpdate, r.up(blue).Op)
	assert.Equal(t, "blue", r.setting("colour"))

	r.helm("uninstall", "shop", "--keep-history")
	r.refresh()
	assert.Equal(t, plugin.OpCreate, r.up(blue).Op)
	assert.Equal(t, "blue", r.setting("colour"))
}

func TestImport(t *testing.T) {
	t.Parallel()
	r := newRig(t, settings())
	r.helm("install", "shop", r.dir, "--set", "colour=green,size=3")
	require.NoError(t, r.Import(resource.ID(r.ns+"/nothing")))
	assert.Empty(t, r.ID)
	assert.ErrorContains(t, r.Import("a/b/c"), "<namespace>/<name>")

	r.dir = filepath.Join(r.plugin.Home, "shop-1.0.0")
	r.edit(settings())
	require.NoError(t, r.Import("shop"))
	r.base["chart"] = "shop-1.0.0"
	assert.Equal(t, "shop-1.0.0", plugin.Get(r.Inputs, "chart"))
	given := values(props{"colour": "green", "size": 3})
	r.unchanged(given)

	r.edit(settings().With("values.yaml", "colour: pink\n"))
	assert.Equal(t, []resource.PropertyKey{"chart"}, r.preview(given).Diff.ChangedKeys)
	r.edit(withSettings(settings(), map[string]string{"size": "{{ .Values.size }}"}))
	assert.Equal(t, []resource.PropertyKey{"chart"}, r.up(given).Diff.ChangedKeys)
	assert.Equal(t, props{"size": "3"}, field(r.configMap("settings"), "data"))
}

func TestUnreachableAndRenderMode(t *testing.T) {
	t.Parallel()
	r := newRig(t, settings())
	r.up(nil)
	broken := props{"kubeconfig": "not a kubeconfig"}
	r.restart(broken)
	r.unchanged(nil)
	assert.Error(t, r.try(values(props{"colour": "blue"})))
	assert.Error(t, r.Refresh())
	assert.Error(t, r.Delete())

	r.restart(over(broken, props{"deleteUnreachable": true}))
	refreshed := r.On(r.plugin)
	require.NoError(t, refreshed.Refresh())
	assert.Empty(t, refreshed.ID)
	require.NoError(t, r.Delete())
	assert.Equal(t, plugin.OpCreate, r.preview(nil).Op)
	assert.Contains(t, r.said(), "the chart is not rendered in this preview")

	r.restart(props{"kubeconfig": nil, "renderYamlToDirectory": t.TempDir()})
	assert.ErrorContains(t, r.try(nil), "use kubernetes:helm.sh/v4:Chart")
	r.revisions("deployed")
}

// TestPeer needs upstream's binary, whose path PEER gives.
func TestPeer(t *testing.T) {
	t.Parallel()
	peer := os.Getenv("PEER")
	if peer == "" {
		t.Skip("PEER is not set")
	}
	r := newRig(t, shop().WithSubchart(charttest.New("sub", "1.0.0").With("values.yaml", "a: 1\nb: null")))
	r.base = over(r.base, props{"name": nil, "maxHistory": 5, "valueYamlFiles": []any{textAsset(t, "big: 1000000\nlist: [1, {a: null}]")}})
	coloured := func(colour string) props {
		return values(props{"colour": colour, "none": nil, "ratio": 0.5, "token": plugin.Secret("swordfish")})
	}
	r.switchTo(peer, nil)
	r.up(coloured("green"))
	theirs := r.State

	r.restart(nil)
	r.unchanged(coloured("green"))
	assert.Equal(t, theirs.Inputs, r.preview(coloured("green")).Checked)
	r.refresh()
	assert.Equal(t, theirs, r.State)
	r.up(coloured("blue"))

	r.switchTo(peer, nil)
	r.unchanged(coloured("blue"))
	ours := r.Outputs.Copy()
	delete(ours, "__chartDigest")
	r.refresh()
	assert.Equal(t, ours, r.Outputs)
	r.up(coloured("pink"))
	assert.Equal(t, "pink", r.setting("colour"))

	r.restart(nil)
	require.NoError(t, r.Delete())
	r.up(coloured("grey"))
	r.switchTo(peer, nil)
	r.unchanged(coloured("grey"))
	require.NoError(t, r.Delete())
	assert.Nil(t, r.web())
}
