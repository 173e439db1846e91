package dist

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"

	"github.com/readywatch/pulumi-kubernetes/internal/identity"
)

// Cache is the Kubernetes providers in Pulumi's plugin cache.
type Cache struct {
	// Dir is the cache. Shelf, beside it, keeps the providers that ours replaced.
	Dir, Shelf string
}

// OpenCache finds the cache as the Pulumi CLI does.
func OpenCache() (Cache, error) {
	home := os.Getenv("PULUMI_HOME")
	if home == "" {
		account, err := user.Current()
		if err != nil {
			return Cache{}, fmt.Errorf("%w; set PULUMI_HOME", err)
		}
		home = filepath.Join(account.HomeDir, ".pulumi")
	}
	return Cache{filepath.Join(home, "plugins"), filepath.Join(home, "replaced-by-readywatch")}, nil
}

// Versions lists, oldest first, the cached versions that the plugin can stand in for.
func (c Cache) Versions() ([]string, error) { return versionsIn(c.Dir) }

// Replaced lists the versions that are ours now, or that wait on the shelf.
func (c Cache) Replaced() ([]string, error) {
	cached, err := c.Versions()
	if err != nil {
		return nil, err
	}
	shelved, err := versionsIn(c.Shelf)
	ours := slices.DeleteFunc(cached, func(version string) bool { return !c.IsOurs(version) })
	return Served(append(ours, shelved...)), err
}

func versionsIn(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var versions []string
	for _, entry := range entries {
		if version, ok := identity.CachedVersion(entry.Name()); ok && entry.IsDir() {
			versions = append(versions, version)
		}
	}
	return Served(versions), nil
}

// IsOurs reports whether a cached version is Readywatch, however it was installed.
func (c Cache) IsOurs(version string) bool {
	cached, _ := c.entries(version)
	return checkOurs(filepath.Join(cached, Host.Binary())) == nil
}

func checkOurs(binary string) error {
	info, err := buildinfo.ReadFile(binary)
	if err == nil && info.Path != mainPackage {
		err = fmt.Errorf("it was built from %s", info.Path)
	}
	if err != nil {
		return fmt.Errorf("%s is not a build of Readywatch: %w", binary, err)
	}
	return nil
}

// Install makes a binary serve a version. It reports whether it shelved another provider.
func (c Cache) Install(ctx context.Context, binary, version string) (kept bool, err error) {
	if err := checkOurs(binary); err != nil {
		return false, err
	}
	cached, shelved := c.entries(version)
	if kept = c.holdsAnother(version); kept {
		if err := move(cached, shelved); err != nil {
			return false, err
		}
	}
	_, err = pulumi(ctx, "", "plugin", "install", "resource", identity.Name, version, "--reinstall", "--file", binary)
	if err == nil && !c.IsOurs(version) {
		err = fmt.Errorf("pulumi did not install into %s; set PULUMI_HOME to the directory that it uses", c.Dir)
	}
	if err != nil && kept {
		return false, errors.Join(err, c.restore(version))
	}
	return kept, err
}

// Uninstall removes our build of a version. It reports whether another provider serves that now.
func (c Cache) Uninstall(version string) (restored bool, err error) {
	cached, shelved := c.entries(version)
	switch {
	case c.holdsAnother(version): // the user has gone back already
		return true, os.RemoveAll(shelved)
	case exists(shelved):
		return true, c.restore(version)
	}
	return false, os.RemoveAll(cached)
}

func (c Cache) restore(version string) error {
	cached, shelved := c.entries(version)
	return errors.Join(move(shelved, cached), os.RemoveAll(cached+unfinished))
}

// unfinished ends the name of the file by which Pulumi marks an install that was cut short.
const unfinished = ".partial"

func (c Cache) holdsAnother(version string) bool {
	cached, _ := c.entries(version)
	return exists(filepath.Join(cached, Host.Binary())) && !exists(cached+unfinished) && !c.IsOurs(version)
}

func (c Cache) entries(version string) (cached, shelved string) {
	name := identity.CacheEntry(version)
	return filepath.Join(c.Dir, name), filepath.Join(c.Shelf, name)
}

// move replaces whatever is at the destination.
func move(from, to string) error {
	if err := errors.Join(os.RemoveAll(to), os.MkdirAll(filepath.Dir(to), 0o700)); err != nil {
		return err
	}
	return os.Rename(from, to)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
