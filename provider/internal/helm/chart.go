package helm

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// Chart is a loaded chart. It is the caller's own, so Helm's actions may change
// it; [Client.Render] does not.
type Chart struct {
	*chart.Chart
	// Digest is a hash of the files of the chart and its dependencies. It does not
	// depend on their times, or on whether they came packed.
	Digest string
}

func newChart(loaded *chart.Chart) *Chart {
	sortDependencies(loaded)
	hash := sha256.New()
	writeFiles(hash, loaded)
	return &Chart{loaded, "sha256:" + hex.EncodeToString(hash.Sum(nil))}
}

// Copy returns a chart that shares nothing with c that Helm changes.
func (c *Chart) Copy() *Chart { return &Chart{copyChart(c.Chart), c.Digest} }

func copyChart(original *chart.Chart) *chart.Chart {
	copied, metadata := *original, *original.Metadata
	metadata.Dependencies = slices.Clone(metadata.Dependencies)
	for i, dependency := range metadata.Dependencies {
		metadata.Dependencies[i] = new(*dependency)
	}
	copied.Metadata, copied.Values = &metadata, copyValues(original.Values)
	copied.SetDependencies()
	for _, dependency := range original.Dependencies() {
		copied.AddDependency(copyChart(dependency))
	}
	return &copied
}

// sortDependencies removes the randomness of Helm's loader.
func sortDependencies(c *chart.Chart) {
	slices.SortFunc(c.Dependencies(), func(a, b *chart.Chart) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Metadata.Version, b.Metadata.Version))
	})
	for _, dependency := range c.Dependencies() {
		sortDependencies(dependency)
	}
}

// writeFiles leaves out lock files: they hold a time, and what they lock is written.
func writeFiles(w io.Writer, c *chart.Chart) {
	files := slices.SortedFunc(slices.Values(c.Raw), func(a, b *common.File) int { return cmp.Compare(a.Name, b.Name) })
	for _, file := range files {
		if !strings.HasPrefix(file.Name, "charts/") && file.Name != "Chart.lock" && file.Name != "requirements.lock" {
			fmt.Fprintf(w, "%q %x\n", file.Name, sha256.Sum256(file.Data))
		}
	}
	fmt.Fprintln(w, len(c.Dependencies()))
	for _, dependency := range c.Dependencies() {
		writeFiles(w, dependency)
	}
}

// mentions reports whether a word is in any file of a chart or its dependencies.
func mentions(c *chart.Chart, word string) bool {
	return slices.ContainsFunc(c.Raw, func(file *common.File) bool { return bytes.Contains(file.Data, []byte(word)) }) ||
		slices.ContainsFunc(c.Dependencies(), func(dependency *chart.Chart) bool { return mentions(dependency, word) })
}
