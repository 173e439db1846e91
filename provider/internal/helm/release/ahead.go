package release

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

// A preview renders before earlier resources have been made. A chart that needs
// them must not fail the preview, and so stop the update that would make them.

// lookAhead says yes to the API versions that a chart asks about, in groups to which this run adds CRDs.
func (d *deployment) lookAhead(chart *chartv2.Chart, installs bool) {
	if installs && !d.spec.SkipCrds {
		d.declareCRDs(chart)
	}
	groups := d.Objects.ChangingGroups()
	if len(groups) == 0 {
		return
	}
	for i, group := range groups {
		groups[i] = regexp.QuoteMeta(group)
	}
	slices.Sort(groups)
	asked := mentions(chart, regexp.MustCompile(`(?:`+strings.Join(slices.Compact(groups), "|")+`)/v\w+(?:/\w+)?`))
	d.config.Capabilities.APIVersions = slices.Concat(d.config.Capabilities.APIVersions, asked)
}

func mentions(chart *chartv2.Chart, pattern *regexp.Regexp) (found []string) {
	for _, template := range chart.Templates {
		if text := string(template.Data); strings.Contains(text, "APIVersions") {
			found = append(found, pattern.FindAllString(text, -1)...)
		}
	}
	for _, subchart := range chart.Dependencies() {
		found = append(found, mentions(subchart, pattern)...)
	}
	return found
}

// watchLookups notes an object that a template looks up and does not find. One
// that is named after the release does not count: only the chart would make it.
func (d *deployment) watchLookups() *atomic.Pointer[string] {
	var missed atomic.Pointer[string]
	lookup := d.config.CustomTemplateFuncs["lookup"].(func(string, string, string, string) (map[string]any, error))
	d.config.CustomTemplateFuncs["lookup"] = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		found, err := lookup(apiVersion, kind, namespace, name)
		if err == nil && len(found) == 0 && !strings.Contains(name, d.spec.Name) {
			missed.Store(new(strings.TrimSpace(kind + " " + name)))
		}
		return found, err
	}
	return &missed
}

// declareCRDs tells later resources of the kinds that a chart's crds/ will bring. The install reports a file that is broken.
func (c *Client) declareCRDs(chart *chartv2.Chart) {
	for _, file := range chart.CRDObjects() {
		objects, _ := documents{}.objects(string(file.File.Data))
		for _, obj := range objects {
			c.Objects.Declare(obj)
			c.Objects.Changing(obj)
		}
	}
}

// unlessOffline lets a preview go on without a cluster. It renders nothing, since it would have to guess the cluster's capabilities.
func (c *Client) unlessOffline(ctx context.Context, call Call, chart *helm.Chart, err error) error {
	if !call.Preview || !cluster.IsUnreachable(err) {
		return err
	}
	report.Warnf(ctx, "the chart is not rendered in this preview: %v", err)
	c.declareCRDs(chart.Chart)
	return nil
}
