package helm

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"helm.sh/helm/v4/pkg/helmpath"
	"helm.sh/helm/v4/pkg/registry"
	repo "helm.sh/helm/v4/pkg/repo/v1"
)

// locate finds the origin of a remote chart, without a request.
func (c *Client) locate(src Source) (origin, error) {
	switch {
	case registry.IsOCI(src.Chart):
		return c.newRegistry(src.Chart, src)
	case isURL(src.Chart):
		site, err := c.siteAt(src.Chart, src.Repository)
		return archiveURL{site}, err
	case registry.IsOCI(src.Repository.URL):
		return c.newRegistry(strings.TrimSuffix(src.Repository.URL, "/")+"/"+src.Chart, src)
	case src.Repository.URL != "":
		site, err := c.siteAt(src.Repository.URL, src.Repository)
		return &repository{site: site, client: c, src: src, chart: src.Chart}, err
	}
	name, chartName, ok := strings.Cut(src.Chart, "/")
	if !ok {
		return nil, errors.New("there is no such path; for a chart in a repository, give the repository's URL too, or write repository/chart")
	}
	known, path, err := c.knownRepositories()
	if err != nil {
		return nil, err
	}
	entry := known.Get(name)
	if entry == nil {
		return nil, fmt.Errorf("there is no such path, and no repository %q in %q; give the repository's URL, or add it with `helm repo add`", name, path)
	}
	site, err := c.newSite(entry.URL, src.Repository, entry)
	return &repository{site: site, client: c, src: src, chart: chartName, name: name}, err
}

// knownRepositories reads what `helm repo add` has written.
func (c *Client) knownRepositories() (known *repo.File, path string, err error) {
	path = setting(c.opts.HelmReleaseSettings.RepositoryConfigPath, "HELM_REPOSITORY_CONFIG", helmpath.ConfigPath("repositories.yaml"))
	known, err = repo.LoadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return repo.NewFile(), path, nil
	}
	return known, path, err
}

// siteAt uses the credentials of the known repository that an address is in, if
// any. An address needs no repositories file, so one that cannot be read is none.
func (c *Client) siteAt(address string, given Repository) (*site, error) {
	closest := &repo.Entry{}
	if known, _, err := c.knownRepositories(); err == nil {
		for _, entry := range known.Repositories {
			if entry != nil && len(entry.URL) > len(closest.URL) && strings.HasPrefix(address+"/", strings.TrimSuffix(entry.URL, "/")+"/") {
				closest = entry
			}
		}
	}
	return c.newSite(address, given, closest)
}

// completed fills in from an entry of the repositories file what r leaves out.
func (r Repository) completed(entry *repo.Entry) (Repository, error) {
	if r.Username == "" && r.Password == "" {
		r.Username, r.Password = entry.Username, entry.Password
	}
	err := r.ReadTLSFiles(entry.CAFile, entry.CertFile, entry.KeyFile)
	return r, err
}

// ReadTLSFiles sets those of CA, Cert and Key that are empty and have a path.
func (r *Repository) ReadTLSFiles(ca, cert, key string) (err error) {
	paths := []string{ca, cert, key}
	for i, content := range []*[]byte{&r.CA, &r.Cert, &r.Key} {
		if len(*content) == 0 && paths[i] != "" {
			if *content, err = os.ReadFile(paths[i]); err != nil {
				return fmt.Errorf("reading the repository's TLS files: %w", err)
			}
		}
	}
	return nil
}

func isURL(text string) bool { return strings.Contains(text, "://") }

// parseURL does not repeat the address, which may hold a password.
func parseURL(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme == "" || !isURL(address) {
		return nil, fmt.Errorf("%q is not a valid URL, such as https://charts.example.com", shown(address))
	}
	return parsed, nil
}

// shown is an address without the parts that may be credentials.
func shown(address string) string {
	scheme, rest, ok := strings.Cut(address, "://")
	if !ok {
		return address
	}
	// A password may hold an unescaped slash, so only a digest's @ is spared.
	reference, _, _ := strings.Cut(rest, "@sha256:")
	rest, _, _ = strings.Cut(rest[strings.LastIndex(reference, "@")+1:], "?")
	return scheme + "://" + rest
}
