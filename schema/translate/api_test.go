package translate

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/readywatch/pulumi-kubernetes/provider/options"
)

func TestMergedReleasesAcceptWhatAnyDoes(t *testing.T) {
	t.Parallel()
	const name = "io.k8s.api.apps.v1.Thing"
	a := Builtin("kubernetes")
	for _, release := range []string{
		`{"required": ["always", "once"], "properties": {"always": {"description": "old"}, "once": {}, "dropped": {}}}`,
		`{"required": ["always", "added"], "properties": {"always": {}, "once": {}, "added": {}}}`,
		`{"required": ["always", "added", "once"], "properties": {"always": {"description": "new"}, "once": {}, "added": {}}}`,
	} {
		a.add(parse[Document](t, `{"definitions": {"`+name+`": `+release+`}}`))
	}
	assert.Equal(t, parse[Definition](t, `{
		"required": ["always"],
		"properties": {"always": {"description": "new"}, "once": {}, "added": {}, "dropped": {}}
	}`), a.definitions[name])
}

func TestOnlyPublishedDefaultsReachProviderInputs(t *testing.T) {
	t.Parallel()
	pkg := Builtin("kubernetes").Package([]options.Declaration{
		{Name: "kubeconfig", Type: options.String, Secret: true},
		{Name: "ours", Type: options.Boolean, Env: "PULUMI_K8S_OURS", Default: "true", Description: "New."},
		{Name: "client", Type: options.Object, TypeName: "Client", Fields: []options.Declaration{{Name: "qps", Env: "PULUMI_K8S_CLIENT_QPS"}}},
	})

	assert.JSONEq(t, `{
		"kubeconfig": {"type": "string", "secret": true, "defaultInfo": {"environment": ["KUBECONFIG"]}},
		"ours": {"type": "boolean", "description": "New. The default is `+"`true`. When it is not set, `PULUMI_K8S_OURS`"+` applies."},
		"client": {"$ref": "#/types/kubernetes:index:Client"}
	}`, encode(t, pkg.Provider.InputProperties))
	qps := pkg.Types["kubernetes:index:Client"].Properties["qps"]
	assert.Equal(t, &DefaultInfo{Environment: []string{"PULUMI_K8S_CLIENT_QPS"}}, qps.DefaultInfo)
	assert.Len(t, pkg.Config.Variables, 3)
	assert.Nil(t, pkg.Config.Variables["kubeconfig"].DefaultInfo)
}

func TestSDKPackagesFollowFromTokens(t *testing.T) {
	t.Parallel()
	want := map[string]string{
		"rbac.authorization.k8s.io/v1": "rbac/v1",
		"yaml":                         "yaml",
		"cert-manager.io/v1":           "cert_manager/v1",
		"networking.istio.io/v1":       "networking_istio_io/v1",
		"networking.gke.io/v1":         "networking_gke_io/v1",
		"internal.example.test/v1":     "internal_example_test/v1",
	}
	tokens := []string{"kubernetes:index:KubeClientSettings"}
	for module := range want {
		tokens = append(tokens, "kubernetes:"+module+":One", "kubernetes:"+module+":Another")
	}
	assert.Equal(t, want, sdkPackages(slices.Values(tokens)))
}
