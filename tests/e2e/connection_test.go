package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func TestGivenKubeconfigIsTheOnlyOneAndIsNeverStored(t *testing.T) {
	t.Parallel()
	stack, ns, ambient := newProxiedStack(t)
	proxy := newProxy(t)
	config := proxy.Config()
	config.BearerToken = sensitive
	provider := pulumicli.Provider("cluster", pulumicli.Map{"kubeconfig": tc.KubeconfigFor(config), "namespace": ns})

	stack.Declare(provider)
	stack.Up().Succeeded()
	assert.Empty(t, proxy.Requests(faultproxy.All), "configuring made a request")

	stack.Declare(provider, pulumicli.Object(tc.Deployment("", "web", tc.ImageReady, 1)).Using(provider))
	stack.Up().Succeeded()
	assertRolledOut(t, cluster.Get(t, tc.Deployment(ns, "web", "", 0)).Object, 1)
	assert.Empty(t, ambient.Requests(faultproxy.All))

	assert.NotContains(t, stack.Export(), sensitive)
	for _, path := range append(filesUnder(t, stack.Home), filesUnder(t, stack.TempDir)...) {
		contents, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.NotContains(t, string(contents), sensitive, path)
	}
}

func filesUnder(t *testing.T, root string) (paths []string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}
