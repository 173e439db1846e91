package main

import (
	"testing"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMergedReleasesAcceptWhatAnyDoes(t *testing.T) {
	t.Parallel()
	const name = "io.k8s.api.apps.v1.Thing"
	a := newAPI()
	for _, release := range []string{
		`{"required": ["always", "once"], "properties": {"always": {"description": "old"}, "once": {}, "dropped": {}}}`,
		`{"required": ["always", "added"], "properties": {"always": {}, "once": {}, "added": {}}}`,
		`{"required": ["always", "added", "once"], "properties": {"always": {"description": "new"}, "once": {}, "added": {}}}`,
	} {
		a.add(parse[document](t, `{"definitions": {"`+name+`": `+release+`}}`))
	}
	assert.Equal(t, parse[definition](t, `{
		"required": ["always"],
		"properties": {"always": {"description": "new"}, "once": {}, "added": {}, "dropped": {}}
	}`), a.definitions[name])
}

func TestSupportedReleasesHaveNoGap(t *testing.T) {
	t.Parallel()
	earlier := []string{"v1.35.1", "v1.36.8"}
	releases, err := supportedReleases(earlier, "v0.37.2")
	require.NoError(t, err)
	assert.Equal(t, []string{"v1.35.1", "v1.36.8", "v1.37.2"}, releases)

	_, err = supportedReleases(earlier, "v0.38.0")
	assert.ErrorContains(t, err, "earlierReleases ends at v1.36.8")
}

func TestSDKPackagesFollowFromTokens(t *testing.T) {
	t.Parallel()
	pkg := &pschema.PackageSpec{
		Types: map[string]pschema.ComplexTypeSpec{
			"kubernetes:index:KubeClientSettings":             {},
			"kubernetes:rbac.authorization.k8s.io/v1:Subject": {},
		},
		Resources: map[string]pschema.ResourceSpec{"kubernetes:helm.sh/v4:Chart": {}},
		Functions: map[string]pschema.FunctionSpec{"kubernetes:yaml:decode": {}},
	}
	assert.Equal(t,
		map[string]string{"rbac.authorization.k8s.io/v1": "rbac/v1", "helm.sh/v4": "helm/v4", "yaml": "yaml"},
		sdkPackages(pkg))
}
