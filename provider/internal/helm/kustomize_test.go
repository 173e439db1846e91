package helm_test

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest/kustomize"
	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
)

func TestInflate(t *testing.T) {
	chart := sorting.With("values.yaml", "{a: default, b: default}").WithConfigMap("result", map[string]string{
		"result": "{{ .Release.Name }} {{ .Release.Namespace }} {{ .Values.a }} {{ .Values.b }} {{ .Capabilities.KubeVersion.Minor }} " + has("a.test/v1"),
	})
	repository, registry := charttest.NewRepository(t, charttest.Options{}, chart), charttest.NewRegistry(t, charttest.Options{TLS: true}, chart)
	build := func(entry string) (all []string, text string, err error) {
		dir := t.TempDir()
		chart.WriteTo(t, filepath.Join(dir, "charts", "web"))
		charttest.WriteFile(t, filepath.Join(dir, "kustomization.yaml"), []byte("helmCharts: [{name: web, kubeVersion: 1.31.0, "+entry+"}]"))
		objects, err := kustomize.Build(t.Context(), dir, kustomize.Options{Helm: newHome(t).run(t).Inflate})
		for _, obj := range objects {
			text += result(obj)
		}
		return names(objects), text, err
	}
	ordinary := []string{"namespace", "service", "gadget", "listed", "widget", "result"}
	for entry, want := range map[string]struct {
		more []string
		text string
	}{
		"": {[]string{"migrate", "test"}, "release-name default default default 31 false"},
		"skipTests: true, releaseName: demo, namespace: apps, valuesInline: {a: inline}, apiVersions: [a.test/v1]": {
			[]string{"migrate"}, "demo apps inline default 31 true",
		},
		`skipHooks: true, includeCRDs: true, nameTemplate: '{{ lower "A" }}', version: 1.0.0, repo: ` + strconv.Quote(repository.URL): {
			[]string{"crd"}, "a default default default 31 false",
		},
	} {
		all, text, err := build(entry)
		require.NoError(t, err, entry)
		assert.ElementsMatch(t, append(want.more, ordinary...), all, entry)
		assert.Equal(t, want.text, text)
	}
	assert.NotEmpty(t, repository.Requests())

	_, _, err := build("version: 1.0.0, repo: " + strconv.Quote(registry.URL))
	assert.ErrorContains(t, err, "certificate signed by unknown authority")
}
