package helm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/Masterminds/semver/v3"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

// Source says where a chart is.
type Source struct {
	// Chart is a path, a URL, an oci:// reference, a name in Repository, or
	// repository/name for a repository in Helm's repositories file.
	Chart string
	// Version is a version or a range. Empty means the newest release, or with
	// Devel the newest version of any kind.
	Version string
	Devel   bool
	// Verify checks the chart's provenance against Keyring, or else GnuPG's keyring.
	Verify  bool
	Keyring []byte
	// PlainHTTP speaks to OCI registries without TLS.
	PlainHTTP bool
	// DependencyUpdate takes missing dependencies by Chart.yaml instead of Chart.lock.
	DependencyUpdate bool
	// SkipDependencies goes without missing dependencies, with a warning.
	SkipDependencies bool
	// Remote says that Chart is never a path.
	Remote     bool
	Repository Repository
	// RegistryConfig replaces the provider's file of registry credentials.
	RegistryConfig string
}

// Repository is a chart repository, and the credentials for it or for Source.Chart's host.
type Repository struct {
	URL, Username, Password string
	// CA, Cert and Key are PEM.
	CA, Cert, Key []byte
}

// Load finds and reads a chart, with its dependencies. It writes only to the
// cache. A remote chart is fetched once for the process; a local one is read anew.
func (c *Client) Load(ctx context.Context, src Source) (*Chart, error) {
	src.Chart, src.Version = strings.TrimSpace(src.Chart), strings.TrimSpace(src.Version)
	if src.Chart == "" {
		return nil, errors.New("chart is empty; give a path, a URL, an oci:// reference or a name in a repository")
	}
	if src.Version == "" && src.Devel {
		src.Version = ">0.0.0-0"
	}
	loaded, err := c.load(ctx, src)
	if err != nil {
		return nil, fmt.Errorf("loading chart %q: %w", shown(src.Chart), err)
	}
	return loaded, nil
}

func (c *Client) load(ctx context.Context, src Source) (*Chart, error) {
	read, dir := c.loadRemote, ""
	if isLocal(ctx, src) {
		read, dir = loadLocal, src.Chart
	}
	loaded, err := read(ctx, src)
	if err != nil {
		return nil, err
	}
	if kind := loaded.Metadata.Type; kind != "" && kind != "application" {
		return nil, fmt.Errorf("it is a %s chart, which can only be a dependency of another", kind)
	}
	if err := c.addDependencies(ctx, loaded, dir, src); err != nil {
		return nil, err
	}
	return newChart(loaded), nil
}

// isLocal lets a path win over a repository, as Helm 3 does, but only if it can be a chart.
func isLocal(ctx context.Context, src Source) bool {
	if src.Remote {
		return false
	}
	if filepath.IsAbs(src.Chart) || strings.HasPrefix(src.Chart, ".") {
		return true
	}
	if src.Repository.URL == "" {
		return exists(src.Chart)
	}
	if !exists(filepath.Join(src.Chart, "Chart.yaml")) && (filepath.Ext(src.Chart) != ".tgz" || !exists(src.Chart)) {
		return false
	}
	report.Warnf(ctx, "using the local chart %q, not the one in %s; rename the local one to use the repository", src.Chart, shown(src.Repository.URL))
	return true
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (c *Client) loadRemote(ctx context.Context, src Source) (*chart.Chart, error) {
	loaded, err := c.charts.do(ctx, src, func() (*chart.Chart, error) {
		from, err := c.locate(src)
		if err != nil {
			return nil, err
		}
		defer from.close()
		return c.fetch(ctx, from, src)
	})
	if err != nil {
		return nil, err
	}
	return copyChart(loaded), nil
}

// origin is a place that has versions of one chart.
type origin interface {
	// resolve picks the version that a range means. It returns "" if the origin has
	// no versions, so that nothing from it may be cached.
	resolve(ctx context.Context, wanted string) (string, error)
	download(ctx context.Context, version string, withProvenance bool) (packed, error)
	// address identifies the chart in the cache.
	address() string
	close()
}

func (c *Client) fetch(ctx context.Context, from origin, src Source) (*chart.Chart, error) {
	version, err := from.resolve(ctx, src.Version)
	if err != nil {
		return nil, err
	}
	var entry cacheEntry
	if version != "" {
		entry = c.cacheEntry(from.address(), version)
	}
	if cached, ok := entry.read(); ok {
		if loaded, err := cached.open(ctx, src); err == nil {
			return loaded, nil
		}
	}
	report.Statusf(ctx, "fetching chart %s %s", shown(from.address()), version)
	fetched, err := from.download(ctx, version, src.Verify)
	if err != nil {
		return nil, err
	}
	loaded, err := fetched.open(ctx, src)
	if err == nil {
		entry.write(fetched)
	}
	return loaded, err
}

// isExact tells a whole version from a range, which "1.2" is too.
func isExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil
}
