package schema_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readywatch/pulumi-kubernetes/schema"
	"github.com/readywatch/pulumi-kubernetes/schema/kinds"
)

func load(t *testing.T) pschema.PackageSpec {
	t.Helper()
	text, err := schema.JSON()
	require.NoError(t, err)
	var spec pschema.PackageSpec
	require.NoError(t, json.Unmarshal([]byte(text), &spec))
	return spec
}

func TestBindsWithoutDiagnostics(t *testing.T) {
	t.Parallel()
	pkg, diagnostics, err := pschema.BindSpec(load(t), pschema.NewNullLoader(), pschema.ValidationOptions{})
	require.NoError(t, err)
	assert.Empty(t, diagnostics)
	assert.Equal(t, "kubernetes", pkg.Name)
}

func TestVersionIsTheOnlyAddition(t *testing.T) {
	t.Parallel()
	plain, err := schema.JSON()
	require.NoError(t, err)
	versioned, err := schema.VersionedJSON("4.32.0+a")
	require.NoError(t, err)

	var spec pschema.PackageSpec
	require.NoError(t, json.Unmarshal([]byte(versioned), &spec))
	assert.Equal(t, "4.32.0+a", spec.Version)
	assert.True(t, strings.HasSuffix(versioned, plain[1:]))
}

func TestTokens(t *testing.T) {
	t.Parallel()
	resources := load(t).Resources
	for name, want := range map[string]bool{
		"core/v1:Pod":                                      true,
		"core/v1:PodPatch":                                 true,
		"core/v1:PodList":                                  true,
		"core/v1:Binding":                                  true,
		"meta/v1:Status":                                   true,
		"rbac.authorization.k8s.io/v1:Role":                true,
		"apiregistration.k8s.io/v1:APIService":             true,
		"apiextensions.k8s.io/v1:CustomResourceDefinition": true,
		"flowcontrol.apiserver.k8s.io/v1beta3:FlowSchema":  true, // only older clusters serve it
		"core/v1:PodListPatch":                             false,
		"core/v1:PodSpec":                                  false,
		"core/v1:ComponentStatus":                          false,
		"autoscaling/v1:Scale":                             false,
		"authentication.k8s.io/v1:TokenReview":             false,
		"extensions/v1beta1:Ingress":                       false,
	} {
		_, got := resources["kubernetes:"+name]
		assert.Equal(t, want, got, name)
	}
}

func TestResourcesAgreeWithKinds(t *testing.T) {
	t.Parallel()
	resources := load(t).Resources
	require.NotEmpty(t, resources)
	for token, resource := range resources {
		apiVersion, _ := resource.InputProperties["apiVersion"].Const.(string)
		name, _ := resource.InputProperties["kind"].Const.(string)
		if name == "" || name == "Status" || strings.HasSuffix(name, "List") {
			continue
		}
		kind, found := kinds.Lookup(kschema.FromAPIVersionAndKind(apiVersion, name))
		require.True(t, found, token)
		assert.Equal(t, kind.Inputs, slices.Sorted(maps.Keys(resource.InputProperties)), token)
	}
}

func TestListQueriesFollowScope(t *testing.T) {
	t.Parallel()
	resources := load(t).Resources
	assert.Contains(t, resources["kubernetes:core/v1:Pod"].ListInputs.Properties, "namespace")
	assert.NotContains(t, resources["kubernetes:core/v1:Node"].ListInputs.Properties, "namespace")
	for _, name := range []string{"PodList", "PodPatch", "Binding"} {
		assert.Nil(t, resources["kubernetes:core/v1:"+name].ListInputs, name)
	}
}

func TestPatchesRequireNothing(t *testing.T) {
	t.Parallel()
	spec := load(t)
	assert.Contains(t, spec.Types["kubernetes:apps/v1:DeploymentSpec"].Required, "selector")
	assert.Empty(t, spec.Types["kubernetes:apps/v1:DeploymentSpecPatch"].Required)
	assert.Equal(t, []string{"roleRef"}, spec.Resources["kubernetes:rbac.authorization.k8s.io/v1:RoleBinding"].RequiredInputs)

	patch := spec.Resources["kubernetes:rbac.authorization.k8s.io/v1:RoleBindingPatch"]
	assert.Empty(t, patch.RequiredInputs)
	assert.Equal(t, "RoleBinding", patch.InputProperties["kind"].Const)
	assert.Equal(t, "#/types/kubernetes:rbac.authorization.k8s.io/v1:RoleRefPatch", patch.InputProperties["roleRef"].Ref)
}

func TestOnlySecretPayloadsAreSecret(t *testing.T) {
	t.Parallel()
	var inputs, outputs []string
	for token, resource := range load(t).Resources {
		inputs = append(inputs, secretProperties(token, resource.InputProperties)...)
		outputs = append(outputs, secretProperties(token, resource.Properties)...)
	}
	want := []string{
		"kubernetes:core/v1:Secret.data", "kubernetes:core/v1:Secret.stringData",
		"kubernetes:core/v1:SecretPatch.data", "kubernetes:core/v1:SecretPatch.stringData",
	}
	assert.ElementsMatch(t, want, inputs)
	assert.ElementsMatch(t, want, outputs)
}

func secretProperties(token string, properties map[string]pschema.PropertySpec) (names []string) {
	for name, property := range properties {
		if property.Secret {
			names = append(names, token+"."+name)
		}
	}
	return names
}

func TestAliases(t *testing.T) {
	t.Parallel()
	resources := load(t).Resources
	for name, want := range map[string][]string{
		"core/v1:Pod":                       nil,
		"core/v1:Event":                     {"events.k8s.io/v1:Event", "events.k8s.io/v1beta1:Event"},
		"networking.k8s.io/v1:IngressPatch": {"extensions/v1beta1:IngressPatch", "networking.k8s.io/v1beta1:IngressPatch"},
		"apiregistration.k8s.io/v1:APIService": {
			"apiregistration.k8s.io/v1beta1:APIService", "apiregistration/v1:APIService", "apiregistration/v1beta1:APIService",
		},
	} {
		var got []string
		for _, alias := range resources["kubernetes:"+name].Aliases {
			got = append(got, strings.TrimPrefix(alias.Type, "kubernetes:"))
		}
		assert.Equal(t, want, got, name)
	}
}

func TestJSONSchemaPropertyNames(t *testing.T) {
	t.Parallel()
	properties := load(t).Types["kubernetes:apiextensions.k8s.io/v1:JSONSchemaProps"].Properties
	assert.Subset(t, slices.Collect(maps.Keys(properties)),
		[]string{"$ref", "$schema", "x_kubernetes_preserve_unknown_fields", "x_kubernetes_validations"})
}

func BenchmarkJSON(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		_, err := schema.JSON()
		require.NoError(b, err)
	}
}
