package provider_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	sdk "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	"github.com/readywatch/pulumi-kubernetes/tests/toolchain"
)

// templater calls helm:template on a provider that has no cluster.
type templater struct{ *plugin.Plugin }

func newTemplater(t *testing.T, env ...string) templater {
	t.Helper()
	path, err := toolchain.Plugin(t.Context())
	require.NoError(t, err)
	return templater{plugin.Configured(t, path, plugin.Map{"namespace": "providers"}, env...)}
}

func templateJSON(t *testing.T, opts plugin.Map) string {
	t.Helper()
	all := plugin.Map{"release_name": "demo", "kube_version": "1.30.0"}
	maps.Copy(all, opts)
	text, err := json.Marshal(all)
	require.NoError(t, err)
	return string(text)
}

func (p templater) invoke(t *testing.T, jsonOpts any) (resource.PropertyMap, error) {
	t.Helper()
	response, err := p.Provider.Invoke(t.Context(), sdk.InvokeRequest{Tok: "kubernetes:helm:template", Args: plugin.Properties(plugin.Map{"jsonOpts": jsonOpts})})
	return response.Properties, err
}

// fields returns one field of each object.
func (p templater) fields(t *testing.T, opts plugin.Map, path string) (all []any) {
	t.Helper()
	result, err := p.invoke(t, templateJSON(t, opts))
	require.NoError(t, err)
	for i := range plugin.Get(result, "result").([]any) {
		all = append(all, plugin.Get(result, fmt.Sprintf("result[%d].%s", i, path)))
	}
	return all
}

func versionedChart(version string) charttest.Chart {
	return charttest.New("web", version).WithConfigMap("web", map[string]string{"version": "{{ .Chart.Version }}"})
}

func TestHelmTemplateOptions(t *testing.T) {
	t.Parallel()
	const hook = "{apiVersion: v1, kind: Pod, metadata: {name: %s, annotations: {helm.sh/hook: %[1]s}}}"
	p, dir := newTemplater(t), charttest.New("web", "1.0.0").
		WithConfigMap("web", map[string]string{"seen": `{{ .Release.Name }} {{ .Release.Namespace }} {{ .Values.big }} {{ .Capabilities.APIVersions.Has "a.test/v1" }}`}).
		With("crds/a.yaml", "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: crd}}").
		With("templates/custom.yaml", "{apiVersion: a.test/v1, kind: Widget, metadata: {name: custom}}\n---\nstray: text").
		With("templates/hooks.yaml", fmt.Sprintf(hook, "pre-install")+"\n---\n"+fmt.Sprintf(hook, "test")).Dir(t)

	node := plugin.Map{"path": dir, "skipAwait": true, "resource_prefix": "x", "transformations": []any{nil}}
	python := plugin.Map{"path": dir, "namespace": nil, "values": nil, "api_versions": nil, "skip_crd_rendering": nil, "fetch_opts": nil, "skip_await": nil}
	for _, opts := range []plugin.Map{node, python} {
		assert.Equal(t, []any{"crd", "web", "custom", "pre-install"}, p.fields(t, opts, "metadata.name"))
		assert.Equal(t, []any{nil, nil, nil, nil}, p.fields(t, opts, "metadata.namespace"))
		assert.Equal(t, "demo default  false", p.fields(t, opts, "data.seen")[1])
	}
	full := plugin.Map{"path": dir, "namespace": "apps", "api_versions": []any{"a.test/v1"}, "values": plugin.Map{"big": 9007199254740993}}
	assert.Equal(t, []any{nil, "apps", "apps", "apps"}, p.fields(t, full, "metadata.namespace"))
	assert.Equal(t, "demo apps 9007199254740993 true", p.fields(t, full, "data.seen")[1])
	assert.Equal(t, []any{"web", "custom", "pre-install", "test"},
		p.fields(t, plugin.Map{"path": dir, "skip_crd_rendering": true, "include_test_hook_resources": true}, "metadata.name"))

	for want, jsonOpts := range map[string]any{
		"jsonOpts is required":        nil,
		"reading jsonOpts":            "{",
		"give a URL as fetchOpts":     templateJSON(t, plugin.Map{"chart": "web", "repo": "https://charts.example.test"}),
		"needs the cluster's version": templateJSON(t, plugin.Map{"path": dir, "kube_version": nil}),
	} {
		_, err := p.invoke(t, jsonOpts)
		assert.ErrorContains(t, err, want)
	}
}

func TestHelmTemplateFetches(t *testing.T) {
	t.Parallel()
	signer := charttest.NewSigner(t)
	options := charttest.Options{Username: "user", Password: "open-sesame", ClientCertificate: true, Signer: signer}
	repository := charttest.NewRepository(t, options, versionedChart("1.0.0"), versionedChart("1.1.0"), versionedChart("2.0.0-rc.1"))
	file := func(content []byte) string {
		return charttest.WriteFile(t, filepath.Join(t.TempDir(), "file"), content)
	}
	p := newTemplater(t, "HELM_REPOSITORY_CONFIG="+file(fmt.Appendf(nil, "repositories: [{name: known, url: %q}]", repository.URL)))
	ca, cert, key := file(repository.CA), file(repository.Cert), file(repository.Key)
	version := func(opts, fetch plugin.Map) any {
		maps.Copy(fetch, plugin.Map{"username": options.Username, "password": options.Password, "untar": true, "home": "ignored"})
		opts["fetch_opts"] = fetch
		return p.fields(t, opts, "data.version")[0]
	}
	assert.Equal(t, "1.0.0", version(plugin.Map{"chart": "web", "version": "1.0.0"},
		plugin.Map{"repo": repository.URL, "version": "1.1.0", "caFile": ca, "certFile": cert, "keyFile": key, "verify": true, "keyring": file(signer.Keyring)}))
	assert.Equal(t, "1.1.0", version(plugin.Map{"chart": "web", "repo": "known"},
		plugin.Map{"version": "^1", "ca_file": ca, "cert_file": cert, "key_file": key}))
	assert.Equal(t, "2.0.0-rc.1", version(plugin.Map{"chart": "known/web", "repo": "known"},
		plugin.Map{"devel": true, "ca_file": ca, "cert_file": cert, "key_file": key}))

	left, err := os.ReadDir(p.TempDir)
	require.NoError(t, err)
	assert.Empty(t, left)
	assert.Empty(t, p.Output())
}

func TestHelmTemplateKeepsSecrets(t *testing.T) {
	t.Parallel()
	p, chart := newTemplater(t), charttest.New("web", "1.0.0").WithConfigMap("web", map[string]string{"password": "{{ .Values.password }}"})
	secretly := func(chart charttest.Chart) (resource.PropertyMap, error) {
		return p.invoke(t, plugin.Secret(templateJSON(t, plugin.Map{"path": chart.Dir(t), "values": plugin.Map{"password": "hunter2"}})))
	}
	result, err := secretly(chart)
	require.NoError(t, err)
	assert.Equal(t, "hunter2", plugin.Get(result, "result[0].data.password"))
	assert.True(t, plugin.IsSecret(result, "result[0].data.password"))

	_, err = secretly(chart.With("templates/bad.yaml", `{{ fail (print "weak: " .Values.password) }}`))
	assert.ErrorContains(t, err, "weak: [secret]")
}
