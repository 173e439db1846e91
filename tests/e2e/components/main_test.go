// Package components tests the components, their invokes and chart hooks through the real Pulumi CLI.
package components

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

const (
	configFileType  = "kubernetes:yaml/v2:ConfigFile"
	configGroupType = "kubernetes:yaml/v2:ConfigGroup"
	directoryType   = "kubernetes:kustomize/v2:Directory"
	chartType       = "kubernetes:helm.sh/v4:Chart"

	withPreview = "--skip-preview=false"
	sensitive   = "correct-horse-battery"
)

type (
	object = *unstructured.Unstructured
	props  = pulumicli.Map
)

var cluster *tc.Cluster

func TestMain(m *testing.M) { os.Exit(tc.Main(m, &cluster)) }

// newStack returns a stack whose default provider reaches the cluster, and a namespace for it.
func newStack(t *testing.T, env ...string) (*pulumicli.Stack, string) {
	t.Helper()
	t.Parallel()
	return pulumicli.New(t, pulumicli.Options{Kubeconfig: cluster.Kubeconfig(), Env: env}), cluster.Namespace(t)
}

func declare(name, typ string, properties props) pulumicli.Resource {
	return pulumicli.Resource{Name: name, Type: typ, Properties: properties}
}

// documents gives objects as the text of a manifest.
func documents(t *testing.T, objects ...object) string {
	t.Helper()
	var text strings.Builder
	for _, obj := range objects {
		encoded, err := json.Marshal(obj.Object)
		require.NoError(t, err)
		text.WriteString("--- \n" + string(encoded) + "\n")
	}
	return text.String()
}

// group declares a ConfigGroup named app.
func group(t *testing.T, objects ...object) pulumicli.Resource {
	t.Helper()
	return declare("app", configGroupType, props{"yaml": documents(t, objects...)})
}

// writeChart puts a chart with one template in the directory "chart".
func writeChart(stack *pulumicli.Stack, template string) {
	stack.WriteFile("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
	stack.WriteFile("chart/templates/all.yaml", template)
}

// chart declares that chart as a Chart named shop.
func chart(namespace string, values props) pulumicli.Resource {
	properties := props{"chart": "./chart", "namespace": namespace}
	if values != nil {
		properties["values"] = values
	}
	return declare("shop", chartType, properties)
}

func settings(namespace, name, level string, edits ...tc.Edit) object {
	return tc.ConfigMap(namespace, name, map[string]string{"level": level}, edits...)
}

// childrenOf lists a component's children in a stack as "Kind name", sorted.
func childrenOf(state pulumicli.State, component string) []string {
	var children []string
	for _, r := range state.Resources {
		if r.Parent != "" && r.Parent.Name() == component {
			children = append(children, r.Type.Name().String()+" "+r.URN.Name())
		}
	}
	slices.Sort(children)
	return children
}

// field returns what the cluster has at a path in an object.
func field(t *testing.T, obj object, path ...string) any {
	t.Helper()
	live := cluster.Get(t, obj)
	require.NotNil(t, live, "%s %s does not exist", obj.GetKind(), obj.GetName())
	found, _, err := unstructured.NestedFieldNoCopy(live.Object, path...)
	require.NoError(t, err)
	return found
}
