package options

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParse(t *testing.T) {
	env := map[string]string{
		"PULUMI_K8S_ENABLE_PATCH_FORCE": "true", "PULUMI_K8S_DELETE_UNREACHABLE": "true", "PULUMI_K8S_SKIP_AWAIT": "TRUE",
		"PULUMI_K8S_CLIENT_QPS": "7.5", "PULUMI_K8S_CLIENT_BURST": "1",
	}
	opts, err := Parse(map[string]any{
		"deleteUnreachable": false, "strictMode": "true", "hidePodLogs": true, "version": "4.0.0",
		"kubeClientSettings": `{"burst": 9}`, "helmReleaseSettings": map[string]any{"pluginsPath": "/p"},
		"kubeconfig": map[string]any{"kind": "Config"},
	}, func(name string) string { return env[name] })
	require.NoError(t, err)
	assert.True(t, opts.EnableServerSideApply, "a default")
	assert.True(t, opts.EnablePatchForce, "the environment")
	assert.False(t, opts.DeleteUnreachable, "config beats the environment")
	assert.False(t, opts.SkipAwait, "only true is true")
	assert.True(t, opts.StrictMode && opts.HidePodLogs, "as text or native")
	assert.JSONEq(t, `{"kind": "Config"}`, opts.Kubeconfig)
	assert.Equal(t, KubeClientSettings{QPS: 7.5, Burst: 9}, opts.KubeClientSettings)
	assert.Equal(t, "/p", opts.HelmReleaseSettings.PluginsPath)
}

func TestParseNamesWhatIsWrong(t *testing.T) {
	for want, config := range map[string]map[string]any{
		`defaultTimeoutSeconds: "5m"`:          {"defaultTimeoutSeconds": "5m"},
		"defaultTimeoutSeconds: no operation":  {"defaultTimeoutSeconds": int64(0)},
		"kubeClientSettings: not a JSON":       {"kubeClientSettings": "fast"},
		`kubeClientSettings: qps: "fast" is n`: {"kubeClientSettings": map[string]any{"qps": "fast"}},
	} {
		_, err := Parse(config, func(string) string { return "" })
		assert.ErrorContains(t, err, want)
	}
}
