package charttest

import (
	"io"
	"log"
	"net/http/httptest"
	"path/filepath"
	"testing"

	ociserver "github.com/google/go-containerregistry/pkg/registry"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/registry"
)

// Registry is an OCI registry. A chart's reference is URL/name. Without TLS,
// clients need plainHttp.
type Registry struct {
	*Server
	// pusher reaches the same store without credentials, and is not recorded.
	pusher *httptest.Server
}

// NewRegistry serves charts, which Helm's own client pushes.
func NewRegistry(t testing.TB, options Options, charts ...Chart) *Registry {
	t.Helper()
	store := ociserver.New(ociserver.Logger(log.New(io.Discard, "", 0)))
	r := &Registry{serve(t, options, store), httptest.NewServer(store)}
	t.Cleanup(r.pusher.Close)
	r.URL = "oci://" + r.Host() + "/charts"
	for _, c := range charts {
		r.Add(t, c)
	}
	return r
}

// Add pushes a chart, and returns the digest of its manifest.
func (r *Registry) Add(t testing.TB, c Chart) string {
	t.Helper()
	client, err := registry.NewClient(registry.ClientOptPlainHTTP(), registry.ClientOptCredentialsFile(filepath.Join(t.TempDir(), "none.json")),
		registry.ClientOptHTTPClient(r.pusher.Client()))
	require.NoError(t, err)
	var options []registry.PushOption
	if signer := r.options.Signer; signer != nil {
		options = append(options, registry.PushOptProvData(signer.Provenance(t, c)))
	}
	result, err := client.Push(c.Archive(t), r.pusher.Listener.Addr().String()+"/charts/"+c.Name+":"+c.Version, options...)
	require.NoError(t, err)
	return result.Manifest.Digest
}
