package components

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	sdk "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
	"github.com/readywatch/pulumi-kubernetes/tests/toolchain"
)

const decodeToken, kustomizeToken = "kubernetes:yaml:decode", "kubernetes:kustomize:directory"

// offline is a provider without a cluster.
type offline struct{ *plugin.Plugin }

func newOffline(t *testing.T) offline {
	t.Helper()
	t.Parallel()
	path, err := toolchain.Plugin(t.Context())
	require.NoError(t, err)
	return offline{plugin.Configured(t, path, nil)}
}

func (p offline) invoke(t *testing.T, token tokens.ModuleMember, args props) (resource.PropertyMap, error) {
	t.Helper()
	resp, err := p.Provider.Invoke(t.Context(), sdk.InvokeRequest{Tok: token, Args: plugin.Properties(args)})
	return resp.Properties, err
}

func TestDecode(t *testing.T) {
	p := newOffline(t)
	text := documents(t, settings("", "a", "info"), tc.New("v1", "Namespace", "", "b"), tc.New("example.test/v1", "Widget", "", "c")) +
		"---\n{apiVersion: v1, kind: List, items: []}\n---\nno: kind\n"
	result, err := p.invoke(t, decodeToken, props{"text": text, "defaultNamespace": "given"})
	require.NoError(t, err)
	assert.Len(t, plugin.Get(result, "result"), 4)
	assert.Equal(t, "given", plugin.Get(result, "result[0].metadata.namespace"))
	assert.Nil(t, plugin.Get(result, "result[1].metadata.namespace"))
	assert.Equal(t, "given", plugin.Get(result, "result[2].metadata.namespace"))
	assert.False(t, result.ContainsSecrets())
	assert.Contains(t, p.Logs().Warnings().String(), "kind is missing")

	result, err = p.invoke(t, decodeToken, props{"text": plugin.Secret(documents(t, settings("", "a", sensitive)))})
	require.NoError(t, err)
	assert.True(t, result["result"].IsSecret())

	for want, args := range map[string]props{"text is missing": {}, "text has a number where a string belongs": {"text": 1}, "the YAML text: line 1": {"text": "a: ["}} {
		_, err = p.invoke(t, decodeToken, args)
		assert.ErrorContains(t, err, want)
	}
	_, err = p.invoke(t, "kubernetes:yaml:encode", nil)
	assert.ErrorContains(t, err, "not a function")
}

func TestKustomizeFromADirectoryOrARepository(t *testing.T) {
	p := newOffline(t)
	repository := filepath.Join(t.TempDir(), "shop.git")
	require.NoError(t, os.MkdirAll(filepath.Join(repository, "overlay"), 0o700))
	git := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.test"}, args...)...)
		cmd.Dir, cmd.Env = repository, []string{"PATH=" + os.Getenv("PATH")}
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return strings.TrimSpace(string(output))
	}
	commit := func(branch string) string {
		text := "configMapGenerator: [{name: settings, literals: [from=" + branch + "]}]"
		require.NoError(t, os.WriteFile(filepath.Join(repository, "overlay", "kustomization.yaml"), []byte(text), 0o600))
		git("checkout", "-b", branch)
		git("add", ".")
		git("commit", "-m", branch)
		return git("rev-parse", "HEAD")
	}
	git("init")
	hash := commit("release/1")
	commit("trunk")

	url := "file://" + repository
	for directory, want := range map[string]string{
		repository + "/overlay": "trunk", url + "/overlay": "trunk",
		url + "/tree/release/1/overlay": "release/1", url + "/tree/" + hash + "/overlay": "release/1",
	} {
		result, err := p.invoke(t, kustomizeToken, props{"directory": directory})
		require.NoError(t, err)
		assert.Equal(t, want, plugin.Get(result, "result[0].data.from"), directory)
	}
	for directory, want := range map[string]string{
		"overlays/mistyped": "no such directory", url + "/tree/missing/overlay": "no branch", url + "/tree/trunk/../..": "outside the repository",
	} {
		_, err := p.invoke(t, kustomizeToken, props{"directory": directory})
		assert.ErrorContains(t, err, want)
	}
	left, err := os.ReadDir(p.TempDir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAProgramCallsTheFunctions(t *testing.T) {
	stack, ns := newStack(t)
	writeChart(stack, documents(t, settings("", "templated", "{{ .Values.level }}")))
	call := func(function string, arguments props) props {
		return props{"fn::invoke": props{"function": function, "arguments": arguments, "return": "result"}}
	}
	options := pulumicli.Secret(`{"path": "chart", "release_name": "shop", "namespace": "` + ns + `", "values": {"level": "` + sensitive + `"}}`)
	stack.Write(pulumicli.Program{Resources: []pulumicli.Resource{
		declare("decoded", configGroupType, props{"objs": call(decodeToken, props{"text": documents(t, settings(ns, "decoded", "info"))})}),
		declare("templated", configGroupType, props{"objs": call("kubernetes:helm:template", props{"jsonOpts": options})}),
	}})
	stack.Up().Succeeded()
	assert.Equal(t, "info", field(t, settings(ns, "decoded", ""), "data", "level"))
	assert.Equal(t, sensitive, field(t, settings(ns, "templated", ""), "data", "level"))
	assert.NotContains(t, stack.Export(), sensitive)
}
