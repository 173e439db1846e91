package sdks_test

import (
	"net/netip"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optpreview"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"

	"github.com/readywatch/pulumi-kubernetes/examples/go/site"
	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
)

func TestOurGoSDK(t *testing.T) {
	t.Parallel()
	stack := pulumicli.New(t, pulumicli.Options{Kubeconfig: cluster.Kubeconfig()})
	inline := stack.Automation(site.Program)
	result, err := inline.Up(t.Context())
	require.NoError(t, err)
	assert.NotContains(t, result.StdOut, "warning")
	assert.EqualValues(t, 2, result.Outputs["readyReplicas"].Value)
	_, err = netip.ParseAddr(result.Outputs["address"].Value.(string))
	require.NoError(t, err)
	assert.EqualValues(t, 300, stack.State().Resource("cluster").Inputs["defaultTimeoutSeconds"])

	_, err = inline.Preview(t.Context(), optpreview.ExpectNoChanges())
	require.NoError(t, err)
	stack.Destroy().Succeeded()
}

// Compiling every package would take many minutes, so they are only type-checked.
func TestOurGoSDKTypeChecks(t *testing.T) {
	t.Parallel()
	const repository = "github.com/readywatch/pulumi-kubernetes/"
	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Mode: packages.LoadAllSyntax},
		repository+"sdk/go/...", repository+"examples/go")
	require.NoError(t, err)
	assert.Greater(t, len(loaded), 40)
	for _, pkg := range loaded {
		assert.Empty(t, pkg.Errors, pkg.PkgPath)
	}
}
