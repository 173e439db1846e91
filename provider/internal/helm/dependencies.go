package helm

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/registry"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

// addDependencies does in memory what `helm dependency build` or `update` does in
// charts/, if any dependency is missing there. dir is empty for a remote chart.
func (c *Client) addDependencies(ctx context.Context, parent *chart.Chart, dir string, src Source) error {
	var missing []string
	for _, dependency := range parent.Metadata.Dependencies {
		if !slices.ContainsFunc(parent.Dependencies(), named(dependency.Name)) {
			missing = append(missing, dependency.Name)
		}
	}
	problem := "its charts directory lacks " + strings.Join(missing, ", ")
	switch {
	case len(missing) == 0:
		return nil
	case src.SkipDependencies:
		report.Warnf(ctx, "chart %q is rendered without some dependencies: %s; run `helm dependency build`", parent.Name(), problem)
		return nil
	case parent.Lock == nil && !src.DependencyUpdate:
		return errors.New(problem + ", and it has no Chart.lock; set dependencyUpdate, or run `helm dependency update`")
	}
	// Charts that no repository can give again stay as they are.
	all := slices.DeleteFunc(slices.Clone(parent.Dependencies()), func(present *chart.Chart) bool {
		return slices.ContainsFunc(parent.Metadata.Dependencies, func(d *chart.Dependency) bool {
			return d.Name == present.Name() && d.Repository != ""
		})
	})
	for i, dependency := range parent.Metadata.Dependencies {
		loaded, err := c.loadDependency(ctx, parent, i, dir, src)
		if err != nil {
			return fmt.Errorf("dependency %q: %w", dependency.Name, err)
		}
		// Aliases share one chart.
		if !slices.ContainsFunc(all, isVersion(loaded.Name(), loaded.Metadata.Version)) {
			all = append(all, loaded)
		}
	}
	parent.SetDependencies(all...)
	return nil
}

func isVersion(name, version string) func(*chart.Chart) bool {
	return func(c *chart.Chart) bool { return c.Name() == name && c.Metadata.Version == version }
}

func (c *Client) loadDependency(ctx context.Context, parent *chart.Chart, i int, dir string, src Source) (*chart.Chart, error) {
	wanted := *parent.Metadata.Dependencies[i]
	if wanted.Repository == "" {
		if at := slices.IndexFunc(parent.Dependencies(), named(wanted.Name)); at >= 0 {
			return parent.Dependencies()[at], nil
		}
		return nil, errors.New("it has no repository, and is not in the charts directory")
	}
	if !src.DependencyUpdate {
		var ok bool
		if wanted.Version, ok = lockedVersion(parent.Lock, i, wanted); !ok {
			return nil, errors.New("the lock file does not agree with Chart.yaml; set dependencyUpdate, or run `helm dependency update`")
		}
		if at := slices.IndexFunc(parent.Dependencies(), isVersion(wanted.Name, wanted.Version)); at >= 0 {
			return parent.Dependencies()[at], nil
		}
	}
	path, isPath := strings.CutPrefix(wanted.Repository, "file://")
	if !isPath {
		return c.loadRemote(ctx, dependencySource(wanted, src))
	}
	if dir == "" {
		return nil, errors.New("it is a local path, which a remote chart may not read; the chart must be packaged with it")
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	loaded, err := loadDirectory(ctx, path)
	if err == nil && !satisfies(loaded.Metadata.Version, wanted.Version) {
		return nil, fmt.Errorf("%s has version %s, not %s; correct Chart.yaml or run `helm dependency update`", path, loaded.Metadata.Version, wanted.Version)
	}
	return loaded, err
}

// lockedVersion looks at the same position first, since aliases differ in nothing else.
func lockedVersion(lock *chart.Lock, i int, wanted chart.Dependency) (string, bool) {
	for _, locked := range slices.Concat(lock.Dependencies[min(i, len(lock.Dependencies)):], lock.Dependencies) {
		if locked != nil && locked.Name == wanted.Name && satisfies(locked.Version, wanted.Version) {
			return locked.Version, true
		}
	}
	return "", false
}

func satisfies(version, wanted string) bool {
	return wanted == "" || version == wanted || chartutil.IsCompatibleRange(wanted, version)
}

// dependencySource passes the parent's credentials only to the host that they are for.
func dependencySource(wanted chart.Dependency, parent Source) Source {
	src := Source{Chart: wanted.Name, Version: wanted.Version, PlainHTTP: parent.PlainHTTP, RegistryConfig: parent.RegistryConfig}
	for _, prefix := range []string{"@", "alias:"} {
		if name, ok := strings.CutPrefix(wanted.Repository, prefix); ok {
			src.Chart = name + "/" + wanted.Name
			return src
		}
	}
	home := parent.Repository.URL
	if isURL(parent.Chart) {
		home = parent.Chart
	}
	homeURL, homeErr := url.Parse(home)
	if other, err := url.Parse(wanted.Repository); err == nil && homeErr == nil && sameHost(homeURL, other) {
		src.Repository = parent.Repository
	} else if registry.IsOCI(wanted.Repository) && home == "" {
		// As in Helm, a local chart's certificates serve the registries of its dependencies.
		src.Repository = Repository{CA: parent.Repository.CA, Cert: parent.Repository.Cert, Key: parent.Repository.Key}
	}
	src.Repository.URL = wanted.Repository
	return src
}
