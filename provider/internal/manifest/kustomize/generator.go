package kustomize

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	_ "unsafe" // for go:linkname

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest/document"
)

// generatorFactories is kustomize's table of built-in generators. Its Helm generator
// runs a helm program, and the library has no public way to supply another. Taking
// its place, unlike rewriting kustomizations, leaves it to kustomize to find every
// spelling of a chart and the namespace that each inherits from its overlays.
//
//go:linkname generatorFactories sigs.k8s.io/kustomize/api/internal/plugins/builtinhelpers.GeneratorFactories
var generatorFactories map[int]func() resmap.GeneratorPlugin

var helmGeneratorKey = sync.OnceValues(func() (int, error) {
	for key, factory := range generatorFactories {
		if reflect.TypeOf(factory()).Elem().Name() == "HelmChartInflationGeneratorPlugin" {
			return key, nil
		}
	}
	return 0, errors.New("this build of the provider has a kustomize library whose Helm generator it cannot replace")
})

// serveHelm sends the next build's charts to helm. The caller holds the turn.
func serveHelm(ctx context.Context, helm Helm) error {
	key, err := helmGeneratorKey()
	if err != nil {
		return err
	}
	var render func(Chart) ([]byte, error)
	if helm != nil {
		render = func(chart Chart) ([]byte, error) { return helm(ctx, chart) }
	}
	generatorFactories[key] = func() resmap.GeneratorPlugin { return &generator{render: render} }
	return nil
}

// generator turns one entry of helmCharts into resources.
type generator struct {
	render  func(Chart) ([]byte, error)
	helpers *resmap.PluginHelpers
	entry   struct {
		types.HelmGlobals
		types.HelmChart
	}
}

// Config implements [resmap.Configurable].
func (g *generator) Config(helpers *resmap.PluginHelpers, config []byte) error {
	g.helpers = helpers
	return yaml.Unmarshal(config, &g.entry)
}

// Generate implements [resmap.Generator].
func (g *generator) Generate() (resmap.ResMap, error) {
	resources, err := g.generate()
	if err != nil {
		return nil, fmt.Errorf("chart %q: %w", g.entry.Name, err)
	}
	return resources, nil
}

func (g *generator) generate() (resmap.ResMap, error) {
	if g.render == nil {
		return nil, ErrHelmDisabled
	}
	chart, err := newChart(g.helpers.Loader(), g.entry.ChartHome, g.entry.HelmChart)
	if err != nil {
		return nil, err
	}
	chart.ConfigHome = g.entry.ConfigHome
	rendered, err := g.render(chart)
	if err != nil {
		return nil, err
	}
	if err := document.CheckLimits("its output", rendered); err != nil {
		return nil, err
	}
	resources, err := g.helpers.ResmapFactory().NewResMapFromBytes(rendered)
	if err != nil {
		return nil, err
	}
	// The mark tells the namespace transformer to respect the chart's own namespaces.
	return resources, resources.AnnotateAll(konfig.HelmGeneratedAnnotation, "true")
}
