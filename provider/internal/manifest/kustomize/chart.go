package kustomize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/ifc"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
)

// ErrHelmDisabled is the cause when a kustomization has charts and Options has no Helm.
var ErrHelmDisabled = errors.New("helmCharts is not enabled for this kustomization")

// Helm returns what `helm template` prints for a chart. It loads the chart, asks
// [Chart.Values] for the values, and renders without a cluster.
type Helm func(ctx context.Context, chart Chart) ([]byte, error)

// Chart is one entry of a kustomization's helmCharts.
type Chart struct {
	// HelmChart is the entry as written, except that Namespace may be inherited from
	// a kustomization, and that ReleaseName has Helm's default unless there is a
	// NameTemplate. Its fields about values are for Values to interpret.
	types.HelmChart
	// Path is the chart's directory. If it is empty, fetch Name at Version from
	// Repo, which may start with oci://.
	Path string
	// ConfigHome is the kustomization's choice of HELM_CONFIG_HOME, if any.
	ConfigHome string

	loader ifc.Loader
	home   string // where kustomize would keep the chart
}

func newChart(loader ifc.Loader, chartHome string, entry types.HelmChart) (Chart, error) {
	if entry.Name == "" {
		return Chart{}, errors.New("every entry of helmCharts needs a name")
	}
	if !slices.Contains([]string{"", "override", "merge", "replace"}, entry.ValuesMerge) {
		return Chart{}, errors.New("valuesMerge must be override, merge or replace")
	}
	if entry.ReleaseName == "" && entry.NameTemplate == "" {
		entry.ReleaseName = "release-name"
	}
	chart := Chart{HelmChart: entry, loader: loader}
	chart.home = chart.absolute(cmp.Or(chartHome, types.HelmDefaultHome))
	if entry.Version != "" && entry.Repo != "" {
		chart.home = filepath.Join(chart.home, entry.Name+"-"+entry.Version)
	}
	chart.home = filepath.Join(chart.home, entry.Name)
	if info, err := os.Stat(chart.home); err == nil && info.IsDir() {
		chart.Path = chart.home
		_, err = loader.Load(filepath.Join(chart.home, "Chart.yaml")) // applies the load restrictions
		return chart, err
	}
	if entry.Repo == "" {
		return Chart{}, fmt.Errorf("it has no repo, and is not in %s", chart.home)
	}
	return chart, nil
}

func (c Chart) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.loader.Root(), path)
}

// Values returns the values to render with, from valuesFile, valuesInline and
// additionalValuesFiles. It takes the chart's own files by their slash-separated
// paths, because an entry may refer to those of a chart that is not on disk.
func (c Chart) Values(chartFiles map[string][]byte) (map[string]any, error) {
	var values map[string]any
	var err error
	if c.ValuesFile == "" {
		values, err = manifest.DecodeValues("values.yaml", chartFiles["values.yaml"])
	} else {
		values, err = c.readValues(c.ValuesFile, chartFiles)
	}
	if err == nil && len(c.ValuesInline) > 0 {
		values, err = c.withInline(values)
	}
	if err != nil {
		return nil, err
	}
	for _, path := range c.AdditionalValuesFiles {
		more, err := c.readValues(path, chartFiles)
		if err != nil {
			return nil, err
		}
		manifest.MergeValues(values, more)
	}
	return values, nil
}

func (c Chart) readValues(path string, chartFiles map[string][]byte) (map[string]any, error) {
	within, _ := filepath.Rel(c.home, c.absolute(path)) // empty if it is not
	data, ok := chartFiles[filepath.ToSlash(within)]
	if !ok {
		var err error
		if data, err = c.loader.Load(path); err != nil {
			return nil, err
		}
	}
	return manifest.DecodeValues(path, data)
}

// withInline merges as kustomize does, which is not as Helm does: a null removes
// its key here, so that the chart's default applies again.
func (c Chart) withInline(fromFile map[string]any) (map[string]any, error) {
	over, under := c.ValuesInline, fromFile
	if c.ValuesMerge == "merge" {
		over, under = under, over
	}
	merged, err := yaml.FromMap(over)
	if err != nil {
		return nil, err
	}
	if c.ValuesMerge != "replace" {
		base, err := yaml.FromMap(under)
		if err != nil {
			return nil, err
		}
		if merged, err = merge2.Merge(merged, base, yaml.MergeOptions{}); err != nil {
			return nil, fmt.Errorf("merging valuesInline: %w", err)
		}
	}
	data, err := merged.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return manifest.DecodeValues("valuesInline", data)
}
