package packages_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/readywatch/pulumi-kubernetes/schema/translate"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

const group = "toy-shop.example.test"

func manifest(t *testing.T) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("testdata", "widgets.yaml"))
	require.NoError(t, err)
	return path
}

func defineWidgets(t *testing.T) {
	t.Helper()
	text, err := os.ReadFile(manifest(t))
	require.NoError(t, err)
	_, definition, _ := strings.Cut(string(text), "---\n")
	var crd unstructured.Unstructured
	require.NoError(t, yaml.Unmarshal([]byte(definition), &crd))
	cluster.Apply(t, &crd)
}

// The stack has no ambient cluster: the package's default provider must follow kubernetes:kubeconfig.
func TestTypedPackageFromYAML(t *testing.T) {
	t.Parallel()
	defineWidgets(t)
	namespace := cluster.Namespace(t)
	stack := pulumicli.New(t, pulumicli.Options{})
	stack.Run("config", "set", "--secret", "--", "kubernetes:kubeconfig", cluster.Kubeconfig()).Succeeded()
	stack.Run("config", "set", "kubernetes:namespace", namespace).Succeeded()
	stack.Run("package", "add", "kubernetes", "--", "-v", "1.2.3", "-c", manifest(t)).Succeeded()

	live := func(name string) *unstructured.Unstructured { return tc.New(group+"/v1", "Widget", namespace, name) }
	widget := func(version string, size any) pulumicli.Resource {
		return pulumicli.Resource{Name: "w", Type: "widgets:" + group + "/" + version + ":Widget", Properties: pulumicli.Map{
			"metadata": pulumicli.Map{"name": "w"},
			"spec":     pulumicli.Map{"size": size, "port": "http", "extras": pulumicli.Map{"a": []any{1}}, "parts": []any{pulumicli.Map{"name": "lid"}}},
		}}
	}
	stack.Declare(widget("v1beta1", []int{1}))
	assert.Contains(t, stack.Preview().Failed().Output, "size")

	cluster.Apply(t, tc.With(live("theirs"), tc.Set("spec.size", 7)))
	explicit := pulumicli.Resource{Name: "p", Type: "pulumi:providers:widgets", Properties: pulumicli.Map{"kubeconfig": pulumicli.Secret(cluster.Kubeconfig())}}
	patch := pulumicli.Resource{Name: "paint", Type: "widgets:" + group + "/v1:WidgetPatch", Properties: pulumicli.Map{
		"metadata": pulumicli.Map{"name": "theirs", "namespace": namespace}, "spec": pulumicli.Map{"colour": "red"},
	}}.Using(explicit)
	stack.Write(pulumicli.Program{
		Resources: []pulumicli.Resource{widget("v1beta1", 1), explicit, patch},
		Outputs:   pulumicli.Map{"part": "${w.spec.parts[0].name}"},
	})
	stack.Up("--skip-preview=false").Succeeded()
	assert.Equal(t, "lid", stack.State().Outputs()["part"])
	assert.NotContains(t, stack.Export(), "client-key-data")
	assert.NotContains(t, stack.Export(), "certificate-authority-data")
	assert.Equal(t, tc.Map{"size": int64(7), "colour": "red"}, cluster.Get(t, live("theirs")).Object["spec"])
	uid := cluster.Get(t, live("w")).GetUID()
	stack.Preview("--refresh", "--expect-no-changes").Succeeded()

	stack.Declare(widget("v1", 2).With("aliases", []string{string(stack.State().Resource("w").URN)}))
	assert.Equal(t, []apitype.OpType{apitype.OpUpdate}, stack.Up().Succeeded().Steps()["w"])
	assert.Equal(t, uid, cluster.Get(t, live("w")).GetUID())
	assert.Equal(t, tc.Map{"size": int64(7)}, cluster.Get(t, live("theirs")).Object["spec"])

	stack.Destroy().Succeeded()
	assert.Nil(t, cluster.Get(t, live("w")))
}

// parameterize returns the schema of a package called kubernetes, the one name that upstream's can have.
func parameterize(t *testing.T, p *plugin.Plugin, parameter []byte) (pkg translate.Package) {
	t.Helper()
	req := &pulumirpc.ParameterizeRequest{Parameters: &pulumirpc.ParameterizeRequest_Args{
		Args: &pulumirpc.ParameterizeRequest_ParametersArgs{Args: []string{"--name=kubernetes", "--version=1.0.0", "--crd-manifests", manifest(t)}},
	}}
	if parameter != nil {
		req.Parameters = &pulumirpc.ParameterizeRequest_Value{
			Value: &pulumirpc.ParameterizeRequest_ParametersValue{Name: "kubernetes", Version: "1.0.0", Value: parameter},
		}
	}
	made, err := p.Raw.Parameterize(t.Context(), req)
	require.NoError(t, err)
	resp, err := p.Raw.GetSchema(t.Context(), &pulumirpc.GetSchemaRequest{SubpackageName: made.GetName(), SubpackageVersion: made.GetVersion()})
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal([]byte(resp.GetSchema()), &pkg))
	return pkg
}

// shape lists the properties of each type and resource in the CRD's group, lists aside.
func shape(pkg translate.Package) map[string][]string {
	all := map[string][]string{}
	for token, object := range pkg.Types {
		all[token] = slices.Sorted(maps.Keys(object.Properties))
	}
	for token, resource := range pkg.Resources {
		all["resource "+token] = slices.Sorted(maps.Keys(resource.InputProperties))
	}
	maps.DeleteFunc(all, func(token string, _ []string) bool {
		return !strings.Contains(token, group) || strings.HasSuffix(token, "List")
	})
	return all
}

func TestStoredParameterGivesTheSameSchema(t *testing.T) {
	t.Parallel()
	made := parameterize(t, start(t, nil), nil)
	later := start(t, nil)
	_, err := later.Raw.GetSchema(t.Context(), &pulumirpc.GetSchemaRequest{SubpackageName: "kubernetes", SubpackageVersion: "1.0.0"})
	require.ErrorContains(t, err, "there is no package kubernetes 1.0.0")
	assert.Equal(t, made, parameterize(t, later, made.Parameterization.Parameter))
}

// Upstream's parameter is written by the code that writes the API server's OpenAPI.
func TestOpensTheServersOpenAPI(t *testing.T) {
	t.Parallel()
	defineWidgets(t)
	var doc struct {
		Definitions json.RawMessage            `json:"definitions"`
		Paths       map[string]json.RawMessage `json:"paths"`
	}
	tc.Eventually(t, "the kind in the server's OpenAPI", func() bool {
		text, err := cluster.Client().Discovery().RESTClient().Get().AbsPath("openapi", "v2").DoRaw(t.Context())
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, &doc))
		maps.DeleteFunc(doc.Paths, func(url string, _ json.RawMessage) bool { return !strings.Contains(url, group) })
		return len(doc.Paths) > 0
	})
	parameter, err := json.Marshal(doc)
	require.NoError(t, err)
	p := start(t, nil)
	ours, theirs := parameterize(t, p, nil), parameterize(t, p, parameter)
	assert.ElementsMatch(t, slices.Collect(maps.Keys(ours.Resources)), slices.Collect(maps.Keys(theirs.Resources)))
	const widget = "kubernetes:" + group + "/v1:Widget"
	assert.Equal(t, shape(ours)[widget], shape(theirs)[widget])
}

func TestParametersPassToAndFromUpstream(t *testing.T) {
	t.Parallel()
	path := os.Getenv("PEER")
	if path == "" {
		t.Skip("PEER does not name upstream's plugin")
	}
	peer, err := plugin.Start(t.Context(), path)
	require.NoError(t, err)
	defer func() { assert.NoError(t, peer.Close()) }()
	us := start(t, nil)

	theirs, ours := parameterize(t, peer, nil), parameterize(t, us, nil)
	require.Contains(t, shape(theirs), "kubernetes:"+group+"/v1:WidgetSpecParts")
	assert.Equal(t, shape(theirs), shape(ours))
	assert.Equal(t, shape(theirs), shape(parameterize(t, us, theirs.Parameterization.Parameter)))
	assert.Equal(t, shape(theirs), shape(parameterize(t, peer, ours.Parameterization.Parameter)))
}
