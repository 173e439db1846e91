package helm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
)

const (
	// maxChartSize bounds an archive, and also all that it unpacks to. Helm has the
	// same limit, but gives it anew to each archive within an archive.
	maxChartSize = 100 << 20
	maxNesting   = 32
	// tarHeaderSize is charged for each entry, so that empty files count too.
	tarHeaderSize = 512
)

var errTooLarge = fmt.Errorf("the chart unpacks to more than the limit of %d MiB", maxChartSize>>20)

// packed is a chart as a repository has it.
type packed struct {
	// Name is the file name that Provenance vouches for. Empty means name-version.tgz.
	Name                string
	Archive, Provenance []byte
}

func (p packed) open(ctx context.Context, src Source) (*chart.Chart, error) {
	left := allowance(maxChartSize)
	if err := left.spend(ctx, bytes.NewReader(p.Archive), 0); err != nil {
		return nil, err
	}
	loaded, err := loader.LoadArchive(bytes.NewReader(p.Archive))
	if err != nil {
		return nil, err
	}
	if src.Verify {
		if err := p.verify(loaded, src.Keyring); err != nil {
			return nil, fmt.Errorf("verification failed: %w", err)
		}
	}
	return loaded, nil
}

func loadLocal(ctx context.Context, src Source) (*chart.Chart, error) {
	info, err := os.Stat(src.Chart)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir() && src.Verify:
		return nil, errors.New("a directory cannot be verified; give the packaged chart, or turn verify off")
	case info.IsDir():
		return loadDirectory(ctx, src.Chart)
	case info.Size() > maxChartSize:
		return nil, errTooLarge
	}
	local := packed{Name: filepath.Base(src.Chart)}
	if local.Archive, err = os.ReadFile(src.Chart); err == nil && src.Verify {
		local.Provenance, err = os.ReadFile(src.Chart + ".prov")
	}
	if err != nil {
		return nil, err
	}
	return local.open(ctx, src)
}

func loadDirectory(ctx context.Context, dir string) (*chart.Chart, error) {
	if _, err := os.Stat(filepath.Join(dir, "Chart.yaml")); err != nil {
		return nil, fmt.Errorf("the directory is not a chart: %w", err)
	}
	left, files := allowance(maxChartSize), os.DirFS(dir)
	vendored, _ := fs.Glob(files, "charts/*.tgz")
	for _, name := range vendored {
		// Other faults are for Helm to judge, which knows what .helmignore leaves out.
		if data, err := fs.ReadFile(files, name); err == nil && errors.Is(left.spend(ctx, bytes.NewReader(data), 1), errTooLarge) {
			return nil, errTooLarge
		}
	}
	return loader.LoadDir(dir)
}

// allowance is the number of bytes that a chart may still unpack to.
type allowance int64

// spend charges for an archive and those within it, without keeping any of it.
func (a *allowance) spend(ctx context.Context, archive io.Reader, depth int) error {
	if depth > maxNesting {
		return fmt.Errorf("the chart's dependencies are nested more than %d deep", maxNesting)
	}
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return fmt.Errorf("not a chart archive (.tgz): %w", err)
	}
	for entries := tar.NewReader(unzipped); ctx.Err() == nil; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("the archive is damaged: %w", err)
		}
		if header.Size > int64(*a)-tarHeaderSize {
			return errTooLarge
		}
		*a -= allowance(header.Size + tarHeaderSize)
		if name := strings.ReplaceAll(header.Name, `\`, "/"); isDependencyArchive(name) {
			if err := a.spend(ctx, entries, depth+1); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// isDependencyArchive reports whether Helm unpacks an entry: top(/charts/name)+, as a .tgz.
func isDependencyArchive(name string) bool {
	_, inner, _ := strings.Cut(name, "/")
	parts := strings.Split(filepath.ToSlash(filepath.Clean(inner)), "/")
	for i, part := range parts {
		if i%2 == 0 && part != "charts" || i%2 == 1 && strings.IndexAny(part, "_.") == 0 {
			return false
		}
	}
	return strings.HasSuffix(parts[len(parts)-1], ".tgz")
}
