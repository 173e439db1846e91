package isolation

import (
	"slices"
	"testing"

	sdk "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
	"github.com/readywatch/pulumi-kubernetes/tests/toolchain"
)

func TestResourcesIgnoreTheAmbientCluster(t *testing.T) {
	t.Parallel()
	stack, here := newStack(t), newPlace(t, cluster, "here")
	dir := witness.With("templates/hook.yaml",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}-hook', annotations: {helm.sh/hook: pre-install}}, data: {ran: here}}").Dir(t)
	plain := func(name string) string { return toJSON(t, tc.ConfigMap("", name, map[string]string{"ran": "here"})) }
	provider := here.provider()
	program := []pulumicli.Resource{provider}
	for _, resource := range []pulumicli.Resource{
		chart("chart", dir),
		release("release", dir),
		{Name: "directory", Type: "kubernetes:kustomize/v2:Directory", Properties: pulumicli.Map{"directory": kustomization(t, "directory")}},
		{Name: "group", Type: "kubernetes:yaml/v2:ConfigGroup", Properties: pulumicli.Map{"yaml": plain("group")}},
		{Name: "file", Type: "kubernetes:yaml/v2:ConfigFile", Properties: pulumicli.Map{"file": stack.WriteFile("file.json", plain("file"))}},
	} {
		program = append(program, resource.Using(provider))
	}
	stack.Declare(program...)

	stack.Up("--skip-preview=false").Succeeded()
	assert.Equal(t, here.testimony(t, "true"), here.recorded(t, "chart"))
	assert.Equal(t, here.testimony(t, "true"), here.recorded(t, "release"))
	assert.Equal(t, kustomized, here.recorded(t, "directory"))
	for _, name := range []string{"chart-hook", "release-hook", "group", "file"} {
		assert.Equal(t, map[string]any{"ran": "here"}, here.recorded(t, name), name)
	}
	assert.Equal(t, []string{"release"}, here.releases(t))

	stack.Up("--refresh", "--expect-no-changes").Succeeded()
	stack.Destroy().Succeeded()
	assert.Nil(t, here.recorded(t, "chart"))
	assert.Nil(t, here.recorded(t, "release"))
	assert.Empty(t, here.releases(t))
}

// releases names those that Helm has stored here.
func (p place) releases(t *testing.T) (names []string) {
	t.Helper()
	stored, err := p.Client().CoreV1().Secrets(p.namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "owner=helm"})
	require.NoError(t, err)
	for _, secret := range stored.Items {
		names = append(names, secret.Labels["name"])
	}
	return slices.Compact(names)
}

func TestFunctionsIgnoreTheAmbientCluster(t *testing.T) {
	t.Parallel()
	path, err := toolchain.Plugin(t.Context())
	require.NoError(t, err)
	here := newPlace(t, cluster, "here")
	p := plugin.Configured(t, path, plugin.Map{"kubeconfig": here.Kubeconfig(), "kustomizeHelm": true}, charttest.NewDecoy(t).Ambient(t)...)
	first := func(token tokens.ModuleMember, args plugin.Map, field string) any {
		response, err := p.Provider.Invoke(t.Context(), sdk.InvokeRequest{Tok: token, Args: plugin.Properties(args)})
		require.NoError(t, err, token)
		return plugin.Get(response.Properties, "result[0]."+field)
	}

	want := here.testimony(t, "true")
	want["namespace"], want["found"] = "default", "found:nothing"
	opts := toJSON(t, plugin.Map{"path": witness.Dir(t), "release_name": "function"})
	assert.Equal(t, want, first("kubernetes:helm:template", plugin.Map{"jsonOpts": opts}, "data"))
	assert.Equal(t, kustomized, first("kubernetes:kustomize:directory", plugin.Map{"directory": kustomization(t, "function")}, "data"))
	custom := toJSON(t, tc.New("unserved.test/v1", "Widget", "", "widget"))
	assert.Equal(t, "apps", first("kubernetes:yaml:decode", plugin.Map{"text": custom, "defaultNamespace": "apps"}, "metadata.namespace"))
}

func TestTwoProvidersKeepToTwoClusters(t *testing.T) {
	t.Parallel()
	other, err := tc.Start(t.Context(), tc.Options{APIServerFlags: map[string]string{"runtime-config": "autoscaling/v2=false"}})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, other.Stop()) })
	stack, dir := newStack(t), witness.Dir(t)
	east, west := newPlace(t, cluster, "east"), newPlace(t, other, "west")
	var program []pulumicli.Resource
	for _, p := range []place{east, west} {
		program = append(program, p.provider(), chart("chart-"+p.name, dir).Using(p.provider()), release("release-"+p.name, dir).Using(p.provider()))
	}
	stack.Declare(program...)
	stack.Up().Succeeded()

	for p, served := range map[place]string{east: "true", west: "false"} {
		assert.Equal(t, p.testimony(t, served), p.recorded(t, "chart-"+p.name))
		assert.Equal(t, p.testimony(t, served), p.recorded(t, "release-"+p.name))
		assert.Equal(t, []string{"release-" + p.name}, p.releases(t))
	}
	assert.Nil(t, east.recorded(t, "chart-west"))
	assert.Nil(t, west.recorded(t, "chart-east"))
}

func TestClusterFromTheSameRun(t *testing.T) {
	t.Parallel()
	stack, here, dir := newStack(t), newPlace(t, cluster, "here"), witness.Dir(t)
	// The ID is unknown in a preview, and so then is this kubeconfig.
	maker := here.provider().Named("maker")
	made := pulumicli.Object(tc.ConfigMap(here.namespace, "made", nil)).Using(maker)
	provider := here.provider()
	provider.Properties["kubeconfig"] = here.Kubeconfig() + "\n# " + made.Ref("id")
	stack.Declare(maker, made, provider, chart("chart", dir).Using(provider), release("release", dir).Using(provider))

	stack.Up("--skip-preview=false").Succeeded()
	assert.Equal(t, here.testimony(t, "true"), here.recorded(t, "chart"))
	assert.Equal(t, here.testimony(t, "true"), here.recorded(t, "release"))
}

func TestUnreachableClusterIsAnErrorAndDeletesNothing(t *testing.T) {
	t.Parallel()
	proxy, err := faultproxy.Start(cluster.Config())
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	stack, here := newStack(t), newPlace(t, cluster, "here")
	provider := here.provider()
	provider.Properties["kubeconfig"] = tc.KubeconfigFor(proxy.Config())
	stack.Declare(provider, chart("chart", witness.Dir(t)).Using(provider))
	stack.Up().Succeeded()

	proxy.Blackhole()
	result := stack.Preview().Failed()
	assert.Contains(t, result.Output, "cannot reach the cluster")
	assert.Empty(t, result.Steps())
}
