package helm

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"helm.sh/helm/v4/pkg/helmpath"
)

// setting finds one of Helm's locations: the option, Helm's variable, or its
// default. It is empty without a home, where Helm would use the working directory.
func setting(option, variable, fallback string) string {
	switch {
	case option != "":
		return option
	case os.Getenv(variable) != "":
		return os.Getenv(variable)
	case filepath.IsAbs(fallback):
		return fallback
	}
	return ""
}

func (c *Client) repositoryCache() string {
	return setting(c.opts.HelmReleaseSettings.RepositoryCache, "HELM_REPOSITORY_CACHE", helmpath.CachePath("repository"))
}

// cacheEntry is the file for one version of a chart; empty means none. It starts
// with its own checksum, so that a damaged one is a miss.
type cacheEntry string

func (c *Client) cacheEntry(address, version string) cacheEntry {
	dir := c.repositoryCache()
	if dir == "" {
		return ""
	}
	return cacheEntry(filepath.Join(dir, "readywatch", fmt.Sprintf("%x", sha256.Sum256([]byte(address+"\n"+version)))))
}

func (e cacheEntry) read() (p packed, ok bool) {
	data, err := os.ReadFile(string(e))
	if err != nil || len(data) < sha256.Size || [sha256.Size]byte(data) != sha256.Sum256(data[sha256.Size:]) {
		return p, false
	}
	err = gob.NewDecoder(bytes.NewReader(data[sha256.Size:])).Decode(&p)
	return p, err == nil
}

// write fails in silence: a cache that cannot be written only costs a download.
func (e cacheEntry) write(p packed) {
	var body bytes.Buffer
	dir := filepath.Dir(string(e))
	if e == "" || gob.NewEncoder(&body).Encode(p) != nil || os.MkdirAll(dir, 0o700) != nil {
		return
	}
	file, err := os.CreateTemp(dir, "partial-")
	if err != nil {
		return
	}
	sum := sha256.Sum256(body.Bytes())
	_, err = file.Write(append(sum[:], body.Bytes()...))
	if errors.Join(err, file.Close()) != nil || os.Rename(file.Name(), string(e)) != nil {
		_ = os.Remove(file.Name())
	}
}
