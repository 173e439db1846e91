package takeover_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	sdk "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	"github.com/readywatch/pulumi-kubernetes/tests/toolchain"
)

// The SDKs' own components declare whatever these functions return, so any difference would be a change.
func TestFunctionsAnswerAsUpstreamDoes(t *testing.T) {
	t.Parallel()
	config := plugin.Map{"kubeconfig": cluster.Kubeconfig()}
	theirs := plugin.Configured(t, peer(t), config)
	binary, err := toolchain.Plugin(t.Context())
	require.NoError(t, err)
	here := plugin.Configured(t, binary, config)

	p := newProject(t, "functions", ours)
	p.write(1)
	in := func(name string) string { return filepath.Join(p.stack.Dir, name) }
	manifest, err := os.ReadFile(in("manifest.yaml"))
	require.NoError(t, err)
	template := func(chart, namespace string) plugin.Map {
		options, err := json.Marshal(plugin.Map{
			"release_name": "app", "path": in(chart), "namespace": namespace,
			"values": plugin.Map{"labels": plugin.Map{"a": "b"}, "password": "text", "removed": nil},
		})
		require.NoError(t, err)
		return plugin.Map{"jsonOpts": string(options)}
	}
	for token, calls := range map[tokens.ModuleMember][]plugin.Map{
		"kubernetes:yaml:decode":         {{"text": string(manifest)}, {"text": string(manifest), "defaultNamespace": "given"}},
		"kubernetes:kustomize:directory": {{"directory": in("overlay")}},
		"kubernetes:helm:template":       {template("chart", ""), template("chart", "given"), template("released", "given")},
	} {
		for _, args := range calls {
			call := func(provider *plugin.Plugin) any {
				answer, err := provider.Provider.Invoke(t.Context(), sdk.InvokeRequest{Tok: token, Args: plugin.Properties(args)})
				require.NoError(t, err)
				require.Empty(t, answer.Failures)
				return plugin.Get(answer.Properties, "result")
			}
			want := call(theirs)
			require.NotEmpty(t, want)
			assert.ElementsMatch(t, want, call(here), "%s %v", token, args)
		}
	}
}
