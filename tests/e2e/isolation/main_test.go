// Package isolation tests that charts are rendered and released against the
// provider's own cluster, whatever else the environment points at.
package isolation

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

var cluster *tc.Cluster

func TestMain(m *testing.M) { os.Exit(tc.Main(m, &cluster)) }

// witness records what it was rendered with, in a ConfigMap named after its release.
var witness = charttest.New("witness", "1.0.0").WithConfigMap("{{ .Release.Name }}", map[string]string{
	"namespace": "{{ .Release.Namespace }}",
	"version":   "{{ .Capabilities.KubeVersion }}",
	"served":    `{{ .Capabilities.APIVersions.Has "autoscaling/v2/HorizontalPodAutoscaler" }}`,
	"found":     `found:{{ dig "data" "home" "nothing" (lookup "v1" "ConfigMap" .Release.Namespace "marker") }}`,
})

// place is a namespace of a cluster, with a marker for the witness to look up.
type place struct {
	*tc.Cluster
	name, namespace string
}

func newPlace(t *testing.T, c *tc.Cluster, name string) place {
	t.Helper()
	p := place{c, name, c.Namespace(t)}
	c.Apply(t, tc.ConfigMap(p.namespace, "marker", map[string]string{"home": name}))
	return p
}

func (p place) provider() pulumicli.Resource {
	return pulumicli.Provider(p.name, pulumicli.Map{"kubeconfig": p.Kubeconfig(), "namespace": p.namespace})
}

// testimony is what the witness records when it is rendered here.
func (p place) testimony(t *testing.T, served string) map[string]any {
	t.Helper()
	version, err := p.Client().Discovery().ServerVersion()
	require.NoError(t, err)
	return map[string]any{"namespace": p.namespace, "version": version.GitVersion, "served": served, "found": "found:" + p.name}
}

// recorded returns a ConfigMap's data, or nil.
func (p place) recorded(t *testing.T, name string) map[string]any {
	t.Helper()
	live := p.Get(t, tc.ConfigMap(p.namespace, name, nil))
	if live == nil {
		return nil
	}
	return live.Object["data"].(map[string]any)
}

// newStack returns a stack in which everything ambient leads to a decoy. The test
// fails if that gets a connection.
func newStack(t *testing.T) *pulumicli.Stack {
	t.Helper()
	return pulumicli.New(t, pulumicli.Options{Env: charttest.NewDecoy(t).Ambient(t)})
}

func chart(name, dir string) pulumicli.Resource {
	return pulumicli.Resource{Name: name, Type: "kubernetes:helm.sh/v4:Chart", Properties: pulumicli.Map{"chart": dir}}
}

func release(name, dir string) pulumicli.Resource {
	return pulumicli.Resource{Name: name, Type: "kubernetes:helm.sh/v3:Release", Properties: pulumicli.Map{"chart": dir, "name": name}}
}

// kustomization returns a directory that has the witness as a helmChart.
func kustomization(t *testing.T, name string) string {
	t.Helper()
	dir := t.TempDir()
	witness.WriteTo(t, filepath.Join(dir, "charts", witness.Name))
	charttest.WriteFile(t, filepath.Join(dir, "kustomization.yaml"), []byte("helmCharts: [{name: witness, kubeVersion: 1.30.0, releaseName: "+name+"}]"))
	return dir
}

// kustomized is what the witness records under kustomize, which asks no cluster.
var kustomized = map[string]any{"namespace": "default", "version": "v1.30.0", "served": "false", "found": "found:nothing"}

func toJSON(t *testing.T, v any) string {
	t.Helper()
	text, err := json.Marshal(v)
	require.NoError(t, err)
	return string(text)
}
