// Package release tests kubernetes:helm.sh/v3:Release on a real API server.
package release

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
	"github.com/readywatch/pulumi-kubernetes/tests/toolchain"
)

const releaseType = "kubernetes:helm.sh/v3:Release"

type object = *unstructured.Unstructured

type props = plugin.Map

var cluster *tc.Cluster

func TestMain(m *testing.M) { os.Exit(tc.Main(m, &cluster)) }

// with adds objects to a chart, as templates. Their strings may hold template actions without quotes.
func with(chart charttest.Chart, objects ...object) charttest.Chart {
	for _, obj := range objects {
		text, err := yaml.Marshal(obj.Object)
		if err != nil {
			panic(err)
		}
		chart = chart.With(strings.ToLower(fmt.Sprintf("templates/%s-%s.yaml", obj.GetKind(), obj.GetName())), string(text))
	}
	return chart
}

func hook(events string) tc.Edit { return tc.Annotate("helm.sh/hook", events) }

// settings is a chart with one ConfigMap.
func settings() charttest.Chart {
	chart := charttest.New("shop", "1.0.0").With("values.yaml", "colour: red\nimage: "+tc.ImageReady+"\n")
	return withSettings(chart, map[string]string{"colour": "{{ .Values.colour }}"})
}

// withSettings adds or replaces that ConfigMap.
func withSettings(chart charttest.Chart, data map[string]string) charttest.Chart {
	return with(chart, tc.ConfigMap("", "settings", data))
}

// shop adds a Deployment and its Service.
func shop() charttest.Chart {
	return with(settings(), tc.Deployment("", "web", "{{ .Values.image }}", 1), tc.Service("", "web"))
}

// rig is a release named shop in a namespace of its own.
type rig struct {
	*plugin.Resource
	t       *testing.T
	plugin  *plugin.Plugin
	ns, dir string
	// base are the inputs that every step has.
	base props
}

func newRig(t *testing.T, chart charttest.Chart) *rig {
	t.Helper()
	r := &rig{t: t, ns: cluster.Namespace(t), dir: chart.Dir(t)}
	r.base = props{"name": "shop", "chart": r.dir, "compat": "true"}
	r.restart(nil)
	return r
}

// restart moves the resource to a new provider process, as a later run has.
func (r *rig) restart(config props) {
	r.t.Helper()
	path, err := toolchain.Plugin(r.t.Context())
	require.NoError(r.t, err)
	r.switchTo(path, config)
}

func (r *rig) switchTo(path string, config props) {
	r.t.Helper()
	r.plugin = plugin.Configured(r.t, path, over(props{"kubeconfig": cluster.Kubeconfig(), "namespace": r.ns}, config))
	if r.Resource == nil {
		r.Resource = r.plugin.Resource("shop")
		r.Type = releaseType
	}
	r.Resource = r.On(r.plugin)
}

// proxied restarts the provider behind a proxy.
func (r *rig) proxied() *faultproxy.Proxy {
	r.t.Helper()
	proxy, err := faultproxy.Start(cluster.Config())
	require.NoError(r.t, err)
	r.t.Cleanup(proxy.Close)
	r.restart(props{"kubeconfig": tc.KubeconfigFor(proxy.Config())})
	return proxy
}

func over(base, more props) props {
	merged := props{}
	maps.Copy(merged, base)
	maps.Copy(merged, more)
	maps.DeleteFunc(merged, func(_ string, v any) bool { return v == nil })
	return merged
}

func values(given props) props { return props{"values": given} }

// edit replaces the chart's files.
func (r *rig) edit(chart charttest.Chart) {
	r.t.Helper()
	require.NoError(r.t, os.RemoveAll(r.dir))
	chart.WriteTo(r.t, r.dir)
}

func (r *rig) try(inputs props) error {
	_, err := r.Up(over(r.base, inputs))
	return err
}

func (r *rig) up(inputs props) plugin.Step {
	r.t.Helper()
	step, err := r.Up(over(r.base, inputs))
	require.NoError(r.t, err)
	return step
}

// start runs an update until it says something, and returns where its result will come.
func (r *rig) start(inputs props, said string) <-chan error {
	r.t.Helper()
	done, p := make(chan error, 1), r.plugin
	go func() { done <- r.try(inputs) }()
	tc.Eventually(r.t, "it says "+said, func() bool { return len(done) > 0 || strings.Contains(p.Logs().String(), said) })
	require.Empty(r.t, done, "the update has ended")
	return done
}

func (r *rig) preview(inputs props) plugin.Step {
	r.t.Helper()
	step, err := r.Preview(over(r.base, inputs))
	require.NoError(r.t, err)
	return step
}

func (r *rig) unchanged(inputs props) {
	r.t.Helper()
	step := r.preview(inputs)
	assert.Equal(r.t, plugin.OpSame, step.Op, "%v %v", step.Diff.DetailedDiff, r.InitErrors)
}

func (r *rig) refresh() {
	r.t.Helper()
	require.NoError(r.t, r.Refresh())
}

func (r *rig) output(path string) any { return plugin.Get(r.Outputs, path) }

func (r *rig) said() string { return r.Logs().Lasting().String() }

// live returns an object of the release's namespace, or nil.
func (r *rig) live(apiVersion, kind, name string) object {
	r.t.Helper()
	return cluster.Get(r.t, tc.New(apiVersion, kind, r.ns, name))
}

func (r *rig) configMap(name string) object { return r.live("v1", "ConfigMap", name) }

func (r *rig) web() object { return r.live("apps/v1", "Deployment", "web") }

func (r *rig) setting(key string) any { return field(r.configMap("settings"), "data", key) }

func field(obj object, path ...string) any {
	if obj == nil {
		return nil
	}
	found, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)
	return found
}

// history gives the status of each stored revision, by its record's name without Helm's prefix.
func history(t *testing.T, ns string) map[string]string {
	t.Helper()
	records, err := cluster.Client().CoreV1().Secrets(ns).List(t.Context(), metav1.ListOptions{LabelSelector: "owner=helm"})
	require.NoError(t, err)
	statuses := map[string]string{}
	for _, record := range records.Items {
		statuses[strings.TrimPrefix(record.Name, "sh.helm.release.v1.")] = record.Labels["status"]
	}
	return statuses
}

// revisions asserts the statuses of the release's revisions, from the first.
func (r *rig) revisions(statuses ...string) {
	r.t.Helper()
	want := map[string]string{}
	for i, status := range statuses {
		want[fmt.Sprintf("shop.v%d", i+1)] = status
	}
	assert.Equal(r.t, want, history(r.t, r.ns))
}

func (r *rig) helmCommand(args ...string) *exec.Cmd {
	r.t.Helper()
	path, err := toolchain.Tool(r.t.Context(), "helm")
	require.NoError(r.t, err)
	home := r.t.TempDir()
	kubeconfig := charttest.WriteFile(r.t, filepath.Join(home, "kubeconfig"), []byte(cluster.Kubeconfig()))
	cmd := exec.CommandContext(r.t.Context(), path, append(args, "--namespace", r.ns)...)
	cmd.Env = []string{"HOME=" + home, "KUBECONFIG=" + kubeconfig}
	return cmd
}

// helm runs the real CLI.
func (r *rig) helm(args ...string) string {
	r.t.Helper()
	output, err := r.helmCommand(args...).CombinedOutput()
	require.NoError(r.t, err, "%s", output)
	return string(output)
}

// group returns an API group that no other test has.
func (r *rig) group() string { return r.ns + ".example.test" }
