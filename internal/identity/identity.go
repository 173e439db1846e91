// Package identity holds the names by which Pulumi knows the plugin.
package identity

import (
	"path/filepath"
	"strings"
)

const (
	// Name is the plugin's name, and the package of its resource types.
	Name = "kubernetes"
	// Binary is its file name, without Windows' suffix.
	Binary = "pulumi-resource-" + Name
	// Version is the release of the published SDKs that a build matches, unless it is told otherwise.
	Version = "4.32.0"

	cachePrefix = "resource-" + Name + "-v"
)

// CacheEntry names the directory in which Pulumi keeps a version of the plugin.
func CacheEntry(version string) string { return cachePrefix + version }

// CachedVersion returns the version in the name of such a directory.
func CachedVersion(dir string) (version string, ok bool) {
	return strings.CutPrefix(filepath.Base(dir), cachePrefix)
}
