package helm_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
	"github.com/readywatch/pulumi-kubernetes/provider/options"
	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
	"github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

type fields = map[string]any

var shared *testcluster.Cluster

func TestMain(m *testing.M) { os.Exit(testcluster.Main(m, &shared)) }

// home is the settings of one user, shared by that user's runs.
type home struct{ options.Options }

// newHome has nothing of the real user's, and no cluster.
func newHome(t testing.TB) home {
	t.Helper()
	dir := t.TempDir()
	opts, err := options.Parse(fields{"kubeconfig": "{}"}, func(string) string { return "" })
	require.NoError(t, err)
	opts.HelmReleaseSettings.RepositoryCache = filepath.Join(dir, "cache")
	opts.HelmReleaseSettings.RepositoryConfigPath = filepath.Join(dir, "repositories.yaml")
	opts.HelmReleaseSettings.RegistryConfigPath = filepath.Join(dir, "registry.json")
	opts.HelmReleaseSettings.PluginsPath = filepath.Join(dir, "plugins")
	return home{opts}
}

func (h home) connected(kubeconfig string) home {
	h.Kubeconfig = kubeconfig
	return h
}

// run stands for a new process.
func (h home) run(t testing.TB) *helm.Client {
	t.Helper()
	connection := cluster.New(h.Options)
	t.Cleanup(connection.Close)
	return helm.NewClient(connection, h.Options)
}

func (h home) load(t testing.TB, src helm.Source) *helm.Chart {
	t.Helper()
	chart, err := h.run(t).Load(t.Context(), src)
	require.NoError(t, err)
	return chart
}

// refusal returns why a chart cannot be loaded.
func (h home) refusal(t testing.TB, src helm.Source) string {
	t.Helper()
	_, err := h.run(t).Load(t.Context(), src)
	require.Error(t, err)
	return err.Error()
}

func (h home) writeRepositories(t testing.TB, format string, args ...any) {
	charttest.WriteFile(t, h.HelmReleaseSettings.RepositoryConfigPath, fmt.Appendf(nil, "repositories: ["+format+"]", args...))
}

func web(version string) charttest.Chart {
	return charttest.New("web", version).WithConfigMap("web", map[string]string{"version": "{{ .Chart.Version }}"})
}

// inRepository is the chart called web.
func inRepository(server *charttest.Server, version string) helm.Source {
	return helm.Source{Chart: "web", Version: version, PlainHTTP: server.CA == nil, Repository: helm.Repository{URL: server.URL}}
}

// eachServer runs a test on an HTTP repository and on a registry.
func eachServer(t *testing.T, options charttest.Options, charts []charttest.Chart, test func(*testing.T, *charttest.Server)) {
	t.Run("repository", func(t *testing.T) { test(t, charttest.NewRepository(t, options, charts...).Server) })
	t.Run("registry", func(t *testing.T) { test(t, charttest.NewRegistry(t, options, charts...).Server) })
}

func render(ctx context.Context, t testing.TB, client *helm.Client, chart charttest.Chart, o helm.RenderOptions) (*helm.Rendered, error) {
	t.Helper()
	loaded, err := client.Load(t.Context(), helm.Source{Chart: chart.Dir(t)})
	require.NoError(t, err)
	if o.Name == "" {
		o.Name = "demo"
	}
	return client.Render(ctx, loaded, o)
}

func renderOffline(t testing.TB, chart charttest.Chart, o helm.RenderOptions) (*helm.Rendered, error) {
	t.Helper()
	o.Offline = true
	return render(t.Context(), t, newHome(t).run(t), chart, o)
}

// evaluate renders one line of template text.
func evaluate(t testing.TB, client *helm.Client, text string, o helm.RenderOptions) string {
	t.Helper()
	rendered, err := render(t.Context(), t, client, expression(text), o)
	require.NoError(t, err)
	return result(rendered.Objects[0])
}

func expression(text string) charttest.Chart {
	return charttest.New("web", "1.0.0").WithConfigMap("web", map[string]string{"result": text})
}

func result(configMap *unstructured.Unstructured) string {
	text, _, _ := unstructured.NestedString(configMap.Object, "data", "result")
	return text
}

func names(objects []*unstructured.Unstructured) (all []string) {
	for _, obj := range objects {
		all = append(all, obj.GetName())
	}
	return all
}

func object(kind, name, more string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: %s\nmetadata:\n  name: %s\n%s", kind, name, more)
}

func values(t testing.TB, text string) fields {
	t.Helper()
	parsed, err := manifest.DecodeValues("values", []byte(text))
	require.NoError(t, err)
	return parsed
}

type warnings []string

func (w *warnings) in(ctx context.Context) context.Context { return report.To(ctx, w) }
func (w *warnings) Warn(message string)                    { *w = append(*w, message) }
func (*warnings) Status(string)                            {}
func (*warnings) Info(string)                              {}
func (*warnings) Waiting()                                 {}
