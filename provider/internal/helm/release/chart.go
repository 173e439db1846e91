package release

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

func (c *Client) load(ctx context.Context, s spec) (*helm.Chart, error) {
	source, err := s.source()
	if err != nil {
		return nil, err
	}
	return c.Helm.Load(ctx, source)
}

// checkedChart returns the chart that Check loaded for a resource, or nil.
func (c *Client) checkedChart(urn string) *helm.Chart {
	stored, _ := c.Checked.Load(urn)
	chart, _ := stored.(*helm.Chart)
	return chart
}

// chartFor loads a chart, unless Check has.
func (c *Client) chartFor(ctx context.Context, urn string, s spec) (*helm.Chart, error) {
	defer c.Checked.Delete(urn)
	if chart := c.checkedChart(urn); chart != nil && chart.Metadata.Version == s.Version {
		return chart, nil
	}
	return c.load(ctx, s)
}

func (s spec) source() (source helm.Source, err error) {
	source = helm.Source{Chart: s.Chart, Version: s.Version, Devel: s.Devel, Verify: s.Verify, DependencyUpdate: s.DependencyUpdate}
	if s.Verify {
		if source.Keyring, err = os.ReadFile(s.Keyring); err != nil {
			return source, fmt.Errorf("verify needs public keys; give their file as keyring: %w", err)
		}
	}
	r := s.Repository
	if r == nil {
		return source, nil
	}
	source.Repository = helm.Repository{Username: r.Username, Password: r.Password}
	if strings.Contains(r.Repo, "://") {
		source.Repository.URL = r.Repo
		source.Remote = !filepath.IsAbs(s.Chart) && !strings.HasPrefix(s.Chart, ".")
	} else if r.Repo != "" && !strings.Contains(s.Chart, "/") { // the name that `helm repo add` gave it
		source.Chart = r.Repo + "/" + s.Chart
	}
	err = source.Repository.ReadTLSFiles(r.CAFile, r.CertFile, r.KeyFile)
	return source, err
}

// edited reports whether a chart's files differ from those of the same version that were deployed.
func (c *Client) edited(ctx context.Context, call Call, old *State, chart *helm.Chart) bool {
	if within(call.IgnoreChanges, "chart") || within(call.IgnoreChanges, "checksum") {
		return false
	}
	if old.Digest != "" {
		return old.Digest != chart.Digest
	}
	// Others deployed it. Helm's record has the chart's own files, though not its subcharts'.
	path, _ := old.Inputs["chart"].(string)
	if _, err := os.Stat(path); err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, glance)
	defer cancel()
	op, err := c.resume(ctx, call, old)
	if err != nil {
		return false
	}
	defer op.end()
	last := op.history.last()
	if last == nil || last.Version != old.Status.Revision {
		return false
	}
	return !maps.Equal(filesOf(last.Chart), filesOf(chart.Chart)) || (!op.spec.ReuseValues && defaultsDiffer(last.Chart, chart.Chart))
}

func filesOf(chart *chartv2.Chart) map[string]string {
	files := map[string]string{"values.schema.json": string(chart.Schema), "Chart.yaml": chart.Metadata.AppVersion}
	for _, template := range chart.Templates {
		files[template.Name] = string(template.Data)
	}
	for _, file := range chart.Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

func defaultsDiffer(stored, loaded *chartv2.Chart) bool {
	before, after := tree(stored.Values), tree(loaded.Values)
	if len(loaded.Dependencies()) > 0 { // Helm has merged their defaults in
		before = value.PruneMap(before, after)
	}
	return len(value.Changes(before, after)) > 0
}

// lint runs Helm's linter, which reads only from disk.
func lint(chart *chartv2.Chart, namespace string, values map[string]any) error {
	dir, err := os.MkdirTemp("", "readywatch-lint-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := chartutil.SaveDir(chart, dir); err != nil {
		return err
	}
	linter := action.Lint{Namespace: namespace}
	result := linter.Run([]string{filepath.Join(dir, chart.Name())}, values)
	if len(result.Errors) == 0 {
		return nil
	}
	return fmt.Errorf("the chart does not pass lint: %w", errors.Join(result.Errors...))
}
