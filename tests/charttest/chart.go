// Package charttest builds charts, and serves them on loopback from a chart
// repository or an OCI registry. Its [Decoy] stands in for every cluster that the
// provider must not talk to.
package charttest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// Chart is a chart's files. Its methods return changed copies.
type Chart struct {
	Name, Version string
	// Files holds contents by slash-separated path.
	Files map[string]string
}

// New returns a chart that has only a Chart.yaml.
func New(name, version string) Chart {
	return Chart{name, version, map[string]string{"Chart.yaml": fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", name, version)}}
}

// With adds or replaces a file.
func (c Chart) With(path, content string) Chart {
	c.Files = maps.Clone(c.Files)
	c.Files[path] = content
	return c
}

// WithMetadata appends YAML to Chart.yaml.
func (c Chart) WithMetadata(text string) Chart {
	return c.With("Chart.yaml", c.Files["Chart.yaml"]+text+"\n")
}

// WithConfigMap adds a template for a ConfigMap. Its name and values are template
// text; each value is put in a block scalar, so it needs no quotes and must be one line.
func (c Chart) WithConfigMap(name string, data map[string]string) Chart {
	text := "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\ndata:\n"
	for _, key := range slices.Sorted(maps.Keys(data)) {
		text += "  " + key + ": |-\n    " + data[key] + "\n"
	}
	return c.With(fmt.Sprintf("templates/configmap-%d.yaml", len(c.Files)), text)
}

// WithSubchart puts another chart, unpacked, in charts/.
func (c Chart) WithSubchart(sub Chart) Chart {
	for path, content := range sub.Files {
		c = c.With("charts/"+sub.Name+"/"+path, content)
	}
	return c
}

// FileName is the name that `helm package` gives the archive.
func (c Chart) FileName() string { return c.Name + "-" + c.Version + ".tgz" }

// Dir writes the chart to a new temporary directory.
func (c Chart) Dir(t testing.TB) string {
	t.Helper()
	return c.WriteTo(t, filepath.Join(t.TempDir(), c.Name))
}

// WriteTo writes the chart's files under dir, which it returns.
func (c Chart) WriteTo(t testing.TB, dir string) string {
	t.Helper()
	for path, content := range c.Files {
		WriteFile(t, filepath.Join(dir, path), []byte(content))
	}
	return dir
}

// Archive packs the chart.
func (c Chart) Archive(t testing.TB) []byte {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipped)
	for _, path := range slices.Sorted(maps.Keys(c.Files)) {
		require.NoError(t, entries.WriteHeader(&tar.Header{Name: c.Name + "/" + path, Mode: 0o644, Size: int64(len(c.Files[path]))}))
		_, err := entries.Write([]byte(c.Files[path]))
		require.NoError(t, err)
	}
	require.NoError(t, entries.Close())
	require.NoError(t, zipped.Close())
	return archive.Bytes()
}

// File writes the chart's archive to a new temporary directory.
func (c Chart) File(t testing.TB) string {
	t.Helper()
	return WriteFile(t, filepath.Join(t.TempDir(), c.FileName()), c.Archive(t))
}

// WriteFile writes a file and its directories, and returns its path.
func WriteFile(t testing.TB, path string, content []byte) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

// Script writes a shell script, for use as a post-renderer, and returns its path.
func Script(t testing.TB, body string) string {
	t.Helper()
	path := WriteFile(t, filepath.Join(t.TempDir(), "script"), []byte("#!/bin/sh\n"+body+"\n"))
	require.NoError(t, os.Chmod(path, 0o700))
	return path
}
