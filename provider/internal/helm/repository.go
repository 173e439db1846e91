package helm

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/helmpath"
	"helm.sh/helm/v4/pkg/registry"
	repo "helm.sh/helm/v4/pkg/repo/v1"
)

// repository is the origin of a chart that an index lists.
type repository struct {
	*site
	client *Client
	src    Source
	chart  string
	// name is set if the repository was given by its name.
	name string
}

func (r *repository) address() string { return r.url.JoinPath(r.chart).String() }

func (r *repository) resolve(ctx context.Context, wanted string) (string, error) {
	if isExact(wanted) {
		return wanted, nil
	}
	entry, err := r.find(ctx, wanted)
	return entry.Version, err
}

func (r *repository) download(ctx context.Context, version string, withProvenance bool) (packed, error) {
	entry, err := r.find(ctx, version)
	if err != nil {
		return packed{}, err
	}
	address, err := repo.ResolveReferenceURL(r.url.String(), entry.URLs[0])
	if err != nil {
		return packed{}, err
	}
	file, err := parseURL(address)
	if err != nil {
		return packed{}, err
	}
	if !registry.IsOCI(address) {
		return r.getChart(ctx, file, withProvenance)
	}
	// An index may point into a registry.
	src := r.src
	if src.Repository = r.login; !strings.EqualFold(file.Host, r.url.Host) {
		src.Repository = Repository{}
	}
	from, err := r.client.newRegistry(address, src)
	if err != nil {
		return packed{}, err
	}
	defer from.close()
	return from.download(ctx, cmp.Or(from.pinned, entry.Version), withProvenance)
}

// find prefers the saved index, so that a range moves only with `helm repo update`.
func (r *repository) find(ctx context.Context, wanted string) (indexEntry, error) {
	if r.name != "" {
		saved, _ := r.client.indexes.do(ctx, r.name, func() (index, error) { return r.client.savedIndex(r.name), nil })
		if entry, err := saved.find(r.chart, wanted); err == nil {
			return entry, nil
		}
	}
	live, err := r.client.indexes.do(ctx, []any{r.url.String(), r.login}, func() (index, error) {
		return readIndex(func(to io.Writer) error {
			return r.stream(ctx, r.url.JoinPath(indexFile), &bounded{to: to, limit: maxIndexSize})
		})
	})
	var entry indexEntry
	if err == nil {
		entry, err = live.find(r.chart, wanted)
	}
	if err != nil {
		return entry, fmt.Errorf("repository %s: %w", shown(r.url.String()), err)
	}
	return entry, nil
}

// savedIndex reads the copy that `helm repo update` keeps. It is empty if there is none.
func (c *Client) savedIndex(repository string) index {
	saved, _ := readIndex(func(to io.Writer) error {
		file, err := os.Open(filepath.Join(c.repositoryCache(), helmpath.CacheIndexFile(repository)))
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(to, file)
		return err
	})
	return saved
}

// pickVersion returns the version that is spelled as wanted, or else the newest in that range.
func pickVersion(versions []string, wanted string) (string, error) {
	if wanted != "" && slices.Contains(versions, wanted) {
		return wanted, nil
	}
	wanted = cmp.Or(wanted, "*")
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return "", fmt.Errorf("version %q is neither a version nor a range such as ^1.2", wanted)
	}
	var valid []*semver.Version
	for _, text := range versions {
		if version, err := semver.NewVersion(text); err == nil {
			valid = append(valid, version)
		}
	}
	slices.SortStableFunc(valid, func(a, b *semver.Version) int { return b.Compare(a) })
	if i := slices.IndexFunc(valid, constraint.Check); i >= 0 {
		return valid[i].Original(), nil
	}
	var newest []string
	for _, version := range valid[:min(len(valid), 3)] {
		newest = append(newest, version.Original())
	}
	return "", fmt.Errorf("no version matches %q; the newest are [%s], and a prerelease needs devel or its exact version", wanted, strings.Join(newest, ", "))
}
