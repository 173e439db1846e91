// Package packages_test covers what the CLI asks of a package outside an update:
// listing its objects, and making typed packages from CRDs.
package packages_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
	"github.com/readywatch/pulumi-kubernetes/tests/toolchain"
)

var cluster *tc.Cluster

func TestMain(m *testing.M) { os.Exit(tc.Main(m, &cluster)) }

func start(t *testing.T, config plugin.Map) *plugin.Plugin {
	t.Helper()
	path, err := toolchain.Plugin(t.Context())
	require.NoError(t, err)
	return plugin.Configured(t, path, config)
}
