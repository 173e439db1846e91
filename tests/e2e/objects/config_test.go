package objects_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	sdk "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func TestCheckConfig(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		config plugin.Map
		env    string
		want   string
	}{
		"strict as a boolean":    {plugin.Map{"strictMode": true, "kubeconfig": "k"}, "A=", `"context"`},
		"strict in the stack":    {plugin.Map{"context": "c"}, `PULUMI_CONFIG={"strictMode":"true"}`, `"kubeconfig"`},
		"render with a context":  {plugin.Map{"renderYamlToDirectory": "out", "context": "c"}, "A=", "renderYamlToDirectory"},
		"render with KUBECONFIG": {plugin.Map{"renderYamlToDirectory": "out", "kubeconfig": "/k"}, "KUBECONFIG=/k", ""},
		"alwaysRender alone":     {plugin.Map{"alwaysRender": "true"}, "A=", "requires renderYamlToDirectory"},
		"a bad variable":         {plugin.Map{}, "PULUMI_K8S_CLIENT_BURST=many", "PULUMI_K8S_CLIENT_BURST"},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := plugin.Start(t.Context(), binary(t), test.env)
			require.NoError(t, err)
			defer p.Close()
			if err := p.Configure(test.config); test.want == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, test.want)
			}
		})
	}
}

func TestDiffConfig(t *testing.T) {
	f := setUp(t, nil)
	direct := cluster.Kubeconfig()
	proxied := tc.KubeconfigFor(f.proxy.Config())
	elsewhere := strings.Replace(direct, "https://", "http://", 1) // which refuses to say who it is
	for name, test := range map[string]struct {
		olds, news plugin.Map
		replaces   []resource.PropertyKey
	}{
		"an option":               {plugin.Map{}, plugin.Map{"namespace": "a"}, nil},
		"the same server":         {plugin.Map{"kubeconfig": direct}, plugin.Map{"kubeconfig": direct + "\n# rotated"}, nil},
		"another way to it":       {plugin.Map{"kubeconfig": direct}, plugin.Map{"kubeconfig": proxied}, nil},
		"another server":          {plugin.Map{"kubeconfig": direct}, plugin.Map{"kubeconfig": elsewhere}, []resource.PropertyKey{"kubeconfig"}},
		"unknown":                 {plugin.Map{"kubeconfig": direct}, plugin.Map{"kubeconfig": plugin.Unknown()}, []resource.PropertyKey{"kubeconfig"}},
		"unknown, but identified": {plugin.Map{"clusterIdentifier": "a"}, plugin.Map{"clusterIdentifier": "a", "kubeconfig": plugin.Unknown()}, nil},
		"another identifier":      {plugin.Map{"clusterIdentifier": "a"}, plugin.Map{"clusterIdentifier": "b"}, []resource.PropertyKey{"clusterIdentifier"}},
		"a first identifier":      {plugin.Map{}, plugin.Map{"clusterIdentifier": "a"}, nil},
		"rendering":               {plugin.Map{}, plugin.Map{"renderYamlToDirectory": "out"}, []resource.PropertyKey{"renderYamlToDirectory"}},
	} {
		diff, err := f.DiffConfig(test.olds, test.news)
		require.NoError(t, err, name)
		assert.Equal(t, sdk.DiffSome, diff.Changes, name)
		assert.ElementsMatch(t, test.replaces, diff.ReplaceKeys, name)
	}
}

func TestUnreachableCluster(t *testing.T) {
	f := setUp(t, nil)
	r := f.create(f.configMap(nil))
	changed := f.configMap(nil, tc.Label("new", "1"))
	broken := func(option string) *plugin.Resource {
		return r.On(start(t, plugin.Map{"kubeconfig": filepath.Join(t.TempDir(), "missing"), option: true}))
	}

	plain := broken("hidePodLogs")
	step, err := plain.Preview(changed.Object)
	require.NoError(t, err)
	assert.Equal(t, plugin.OpUpdate, step.Op)
	_, err = plain.Up(changed.Object)
	for _, err := range []error{err, plain.Refresh(), plain.Delete()} {
		assert.ErrorContains(t, err, "does not exist")
	}
	assert.Equal(t, r.State, plain.State)

	skipping := broken("skipUpdateUnreachable")
	f.up(skipping, changed, plugin.OpSame)
	require.NoError(t, skipping.Refresh())
	assert.Equal(t, r.State, skipping.State)
	skipping.State = plugin.State{}
	assert.ErrorContains(t, skipping.Import(r.ID), "does not exist", "an import has nothing to keep")

	require.NoError(t, broken("deleteUnreachable").Delete())
	dropping := broken("deleteUnreachable")
	require.NoError(t, dropping.Refresh())
	assert.Empty(t, dropping.ID)
}

func TestDeleteUnreachableSparesAClusterThatHasAnswered(t *testing.T) {
	f := setUp(t, plugin.Map{"deleteUnreachable": true, "defaultTimeoutSeconds": 2})
	r := f.Resource("settings")
	r.Timeout = tc.Patience
	f.up(r, f.configMap(nil), plugin.OpCreate)
	r.Timeout = 0
	f.proxy.Inject(faultproxy.All, faultproxy.Reset)
	assert.ErrorContains(t, r.Delete(), "timed out")
	assert.ErrorContains(t, r.Refresh(), "timed out")
}

func TestMutableSecrets(t *testing.T) {
	f := setUp(t, plugin.Map{"enableSecretMutable": true})
	secret := func(password string) *unstructured.Unstructured {
		return tc.Secret(f.namespace, "login", map[string]string{"password": password})
	}
	r := f.create(secret("first"))
	f.up(r, secret("second"), plugin.OpUpdate)
	f.up(r.On(f.another(nil)), secret("third"), plugin.OpReplace)
}

func TestManagedByLabel(t *testing.T) {
	t.Parallel()
	config := plugin.Map{"enableServerSideApply": false}
	checked, err := plugin.Configured(t, binary(t), config, "PULUMI_KUBERNETES_MANAGED_BY_LABEL=platform").
		Resource("settings").Check(tc.ConfigMap("a", "settings", nil).Object)
	require.NoError(t, err)
	assert.Equal(t, "platform", plugin.Get(checked, `metadata.labels["app.kubernetes.io/managed-by"]`))
}

func TestDeprecationWarnings(t *testing.T) {
	f := setUp(t, nil)
	old := f.deployment(tc.InPod("nodeSelector", tc.Map{"beta.kubernetes.io/os": "linux"}))
	for suppress, p := range map[bool]*plugin.Plugin{false: f.Plugin, true: f.another(plugin.Map{"suppressDeprecationWarnings": true})} {
		_, err := p.Resource("web").Preview(old.Object)
		require.NoError(t, err)
		assert.Equal(t, suppress, len(p.Logs().Warnings()) == 0)
	}
}

func TestRenderMode(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "out")
	config := plugin.Map{"renderYamlToDirectory": dir}
	r := start(t, config).Resource("web")
	web := tc.Deployment("", "../web", tc.ImageReady, 1)
	_, err := r.Preview(web.Object)
	require.NoError(t, err)
	assert.NoDirExists(t, dir)

	_, err = r.Up(web.Object)
	require.NoError(t, err)
	path := filepath.Join(dir, "1-manifest", "apps_v1-deployment-default-.._web.yaml")
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, plugin.Plain(r.Inputs), plugin.Plain(plugin.Properties(plugin.YAML(string(text)))))
	require.NoError(t, r.Refresh())
	step, err := r.Up(web.Object)
	require.NoError(t, err)
	assert.Equal(t, plugin.OpSame, step.Op)

	require.NoError(t, os.Remove(path))
	config["alwaysRender"] = true
	_, err = r.On(start(t, config)).Up(web.Object)
	require.NoError(t, err)
	assert.FileExists(t, path)

	later := start(t, config)
	_, err = later.Resource("renamed").Up(web.Object)
	require.NoError(t, err)
	require.NoError(t, r.On(later).Delete())
	assert.FileExists(t, path, "the old resource took the renamed one's file with it")
	require.NoError(t, r.On(start(t, config)).Delete())
	assert.NoFileExists(t, path)
}
