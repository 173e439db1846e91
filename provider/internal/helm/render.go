package helm

import (
	"cmp"
	"context"
	"fmt"
	"text/template"

	ci "helm.sh/helm/v4/pkg/chart"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	"helm.sh/helm/v4/pkg/postrenderer"
	release "helm.sh/helm/v4/pkg/release/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// RenderOptions describe the release that a chart is rendered for.
type RenderOptions struct {
	// Name is the release's. An empty Namespace is the provider's.
	Name, Namespace string
	Values          map[string]any
	// Upgrade sets .Release.IsUpgrade instead of IsInstall.
	Upgrade  bool
	SkipCRDs bool
	// ClientOnly makes lookup find nothing. The cluster still gives the
	// capabilities, unless KubeVersion and APIVersions do.
	ClientOnly bool
	// Offline asks the cluster nothing, like a plain `helm template`.
	Offline     bool
	KubeVersion string
	APIVersions []string
	// Lenient leaves Lists whole, and passes over documents without a kind, with a warning.
	Lenient      bool
	PostRenderer postrenderer.PostRenderer
}

// Rendered is a chart's objects, each list in Helm's order of installation. Their
// namespaces are as the chart wrote them.
type Rendered struct {
	// CRDs holds the content of crds/ directories.
	CRDs, Objects []*unstructured.Unstructured
	Hooks         []Hook

	job *job
}

// Hook is an object that Helm creates at certain events, and does not manage.
type Hook struct {
	Object         *unstructured.Unstructured
	Events         []release.HookEvent
	Weight         int
	DeletePolicies []release.HookDeletePolicy
}

// job is all that a render depends on besides its values, so that it can be repeated.
type job struct {
	RenderOptions
	chart        *Chart
	capabilities *common.Capabilities
	// lookups is nil without a cluster.
	lookups *lookups
	parsed  parsedDocuments
}

// Render renders a chart. It changes neither the chart nor the values.
func (c *Client) Render(ctx context.Context, ch *Chart, o RenderOptions) (*Rendered, error) {
	rendered, err := c.render(ctx, ch, o)
	if err != nil {
		return nil, fmt.Errorf("rendering chart %q: %w", ch.Name(), err)
	}
	return rendered, nil
}

func (c *Client) render(ctx context.Context, ch *Chart, o RenderOptions) (*Rendered, error) {
	if err := chartutil.ValidateReleaseName(o.Name); err != nil {
		return nil, fmt.Errorf("release name %q: %w", o.Name, err)
	}
	o.Namespace = cmp.Or(o.Namespace, c.cluster.Namespace(), metav1.NamespaceDefault)
	caps, online, err := c.capabilities(ctx, ch, o)
	if err != nil {
		return nil, err
	}
	if required := ch.Metadata.KubeVersion; required != "" && !chartutil.IsCompatibleRange(required, caps.KubeVersion.Version) {
		return nil, fmt.Errorf("it requires kubeVersion %s, and Kubernetes is %s", required, caps.KubeVersion.Version)
	}
	j := &job{RenderOptions: o, chart: ch, capabilities: caps}
	if online {
		j.lookups = c.newLookups()
	}
	return j.run(ctx, util.ValidateAgainstSchema)
}

// run returns as soon as ctx ends. Helm's engine cannot be stopped, but does
// nothing to the outside that does not end with ctx.
func (j *job) run(ctx context.Context, validate validator) (*Rendered, error) {
	// Helm drops disabled dependencies from the chart, and templates change values.
	own, values := copyChart(j.chart.Chart), copyValues(j.Values)
	var files map[string]string
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the Helm library failed on it: %v", cause)
			}
			done <- err
		}()
		files, err = j.execute(ctx, own, values, validate)
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err != nil {
			return nil, err
		}
		return j.collect(ctx, own, files)
	}
}

type validator func(ci.Charter, map[string]any) error

// execute returns the text of each template.
func (j *job) execute(ctx context.Context, own *chart.Chart, values map[string]any, validate validator) (map[string]string, error) {
	if err := resolve(own, values); err != nil {
		return nil, err
	}
	if err := validate(own, values); err != nil {
		return nil, fmt.Errorf("the values do not match values.schema.json of %w", err)
	}
	var renderer engine.Engine
	if j.lookups != nil {
		renderer.CustomTemplateFuncs = template.FuncMap{"lookup": j.lookups.function(ctx)}
	}
	return renderer.RenderWithContext(ctx, own, common.Values{
		"Values":       common.Values(values),
		"Capabilities": j.capabilities,
		"Release": map[string]any{
			"Name": j.Name, "Namespace": j.Namespace, "Service": "Helm",
			"IsInstall": !j.Upgrade, "IsUpgrade": j.Upgrade, "Revision": 1,
		},
	})
}
