package helm

import (
	"context"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// This file serves releases, which Helm's own actions render.

// Resolved returns a chart and values that Helm's actions render as [Client.Render]
// would render c: the values are complete, and the chart has no defaults left to
// apply. It drops from c the dependencies that values turn off.
func (c *Chart) Resolved(values map[string]any) (*chart.Chart, map[string]any, error) {
	values = copyValues(values)
	if err := resolve(c.Chart, values); err != nil {
		return nil, nil, err
	}
	bare := copyChart(c.Chart)
	dropDefaults(bare)
	return bare, values, nil
}

func dropDefaults(c *chart.Chart) {
	c.Values = map[string]any{}
	for _, declared := range c.Metadata.Dependencies {
		declared.Condition, declared.Tags, declared.ImportValues = "", nil, nil
	}
	for _, dependency := range c.Dependencies() {
		dropDefaults(dependency)
	}
}

// Capabilities returns what the cluster says of itself now.
func (c *Client) Capabilities(ctx context.Context) (*common.Capabilities, error) {
	served, err := c.served(ctx)
	if err != nil {
		return nil, err
	}
	return &common.Capabilities{KubeVersion: served.version, APIVersions: served.apis, HelmVersion: common.DefaultCapabilities.HelmVersion}, nil
}

// RepositoryOf names a repository whose saved index lists a chart, or returns "".
func (c *Client) RepositoryOf(name, version string) string {
	known, _, err := c.knownRepositories()
	if err != nil {
		return ""
	}
	for _, entry := range known.Repositories {
		if entry == nil {
			continue
		}
		if _, err := c.savedIndex(entry.Name).find(name, version); err == nil {
			return entry.Name
		}
	}
	return ""
}
