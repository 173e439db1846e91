package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/provider/options"
)

var sampleOptions = []options.Declaration{
	{Name: "kubeconfig", Type: options.String, Secret: true, Description: "~/a | <b>"},
	{Name: "ours", Type: options.Boolean, Env: "PULUMI_K8S_OURS", Default: "true", Description: "New."},
	{Name: "client", Type: options.Object, TypeName: "Client", Description: "Limits.", Fields: []options.Declaration{
		{Name: "qps", Type: options.Number, Env: "PULUMI_K8S_CLIENT_QPS", Description: "Rate."},
	}},
}

func rewrite(t *testing.T, page string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "configuration.md")
	require.NoError(t, os.WriteFile(path, []byte(page), 0o600))
	f, err := optionsPage(path, sampleOptions)
	return string(f.content), err
}

func TestOptionsTableReplacesOnlyItsPart(t *testing.T) {
	t.Parallel()
	page, err := rewrite(t, "above\n"+optionsBegin+"old"+optionsEnd+"\nbelow\n")
	require.NoError(t, err)
	assert.Equal(t, "above\n"+optionsBegin+"\n<!-- "+generatedMarker+" -->\n\n"+optionsHeader+
		"| `kubeconfig` | string, secret |  | `KUBECONFIG` | \\~/a \\| \\<b> |\n"+
		"| `ours` | boolean | `true` | `PULUMI_K8S_OURS` | New. |\n"+
		"| `client` | object |  |  | Limits. |\n"+
		"| `client.qps` | number |  | `PULUMI_K8S_CLIENT_QPS` | Rate. |\n"+
		"\n"+optionsEnd+"\nbelow\n", page)
}

func TestOptionsPageNeedsBothMarkersInOrder(t *testing.T) {
	t.Parallel()
	for _, page := range []string{"", optionsBegin, optionsEnd, optionsEnd + optionsBegin} {
		_, err := rewrite(t, page)
		assert.ErrorContains(t, err, "configuration.md needs", page)
	}
}
