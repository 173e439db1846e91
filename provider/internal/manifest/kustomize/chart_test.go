package kustomize_test

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest/kustomize"
)

// echo renders a ConfigMap that shows what it was asked for.
var echo = kustomize.Options{Helm: func(_ context.Context, chart kustomize.Chart) ([]byte, error) {
	values, err := chart.Values(map[string][]byte{"values.yaml": []byte("{a: chart, b: chart}"), "ci/small.yaml": []byte("a: small")})
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(values)
	return fmt.Appendf(nil, "%sdata: %s\nchart: '%s,%s,%s'\n", configMap(chart.ReleaseName), data, chart.Namespace, chart.Repo, filepath.Base(chart.Path)), err
}}

func TestEverySpellingOfAChartReachesHelm(t *testing.T) {
	t.Setenv("PATH", "")
	const values = "data: {a: chart, b: chart}\n"
	for name, c := range map[string]struct {
		files tree
		want  string
	}{
		"in a base, under an overlay": {
			tree{root: "resources: [base]\nnamespace: prod\nnamePrefix: p-", "base/" + root: "helmCharts: [{name: c, releaseName: r, repo: 'oci://r'}]"},
			configMap("p-r") + values + "chart: prod,oci://r,.",
		},
		"on disk": {
			tree{root: "helmCharts: [{name: c, namespace: own}]\nnamespace: prod", "charts/c/Chart.yaml": ""},
			configMap("release-name") + values + "chart: own,,c",
		},
		"already pulled": {
			tree{root: "helmCharts: [{name: c, repo: r, version: 1.0.0}]\nhelmGlobals: {chartHome: vendor}", "vendor/c-1.0.0/c/Chart.yaml": ""},
			configMap("release-name") + values + "chart: ',r,c'",
		},
		"the older field": {
			tree{root: "helmChartInflationGenerator: [{chartName: c, chartRepoUrl: r}]"}, configMap("release-name") + values + "chart: ',r,.'",
		},
		"a generator file": {
			tree{root: "generators: [g.yaml]", "g.yaml": "{apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: g}, name: c, repo: r}"},
			configMap("release-name") + values + "chart: ',r,.'",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := c.files.write(t)
			assertObjects(t, c.want, build(t, dir, echo))
			_, err := kustomize.Build(t.Context(), dir, kustomize.Options{Unrestricted: true})
			assert.ErrorIs(t, err, kustomize.ErrHelmDisabled)
		})
	}
}

func chartWith(t *testing.T, fields string) string {
	t.Helper()
	files := tree{"in/" + root: "helmCharts: [{name: c, releaseName: r, " + fields + "}]", "in/own.yaml": utf16("a: own\nc: own"), "outside.yaml": ""}
	return filepath.Join(files.write(t), "in")
}

func TestChartValues(t *testing.T) {
	for fields, want := range map[string]string{
		"valuesFile: own.yaml":                                         "{a: own, c: own}",
		"valuesFile: charts/c/ci/small.yaml":                           "{a: small}",
		"valuesInline: {a: inline, b: null, c: 'yes', d: 10000000}":    "{a: inline, c: 'yes', d: 10000000}",
		"valuesInline: {a: inline, c: inline}, valuesMerge: merge":     "{a: chart, b: chart, c: inline}",
		"valuesInline: {a: inline}, valuesMerge: replace":              "{a: inline}",
		"valuesInline: {a: inline}, additionalValuesFiles: [own.yaml]": "{a: own, b: chart, c: own}",
	} {
		assertObjects(t, configMap("r")+"chart: ',r,.'\ndata: "+want, build(t, chartWith(t, "repo: r, "+fields), echo))
	}
}

func TestBadCharts(t *testing.T) {
	for fields, want := range map[string]string{
		"version: '1'":                         `chart "c": it has no repo, and is not in`,
		"repo: r, valuesMerge: blend":          "valuesMerge must be",
		"repo: r, valuesFile: ../outside.yaml": "is not in or below",
	} {
		_, err := kustomize.Build(t.Context(), chartWith(t, fields), echo)
		assert.ErrorContains(t, err, want)
	}
}
