package asset_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/asset"
)

func of(kind, text string) any { return map[string]any{sig.Key: sig.AssetSig, kind: text} }

func TestExpand(t *testing.T) {
	path := filepath.Join(t.TempDir(), "motd")
	require.NoError(t, os.WriteFile(path, []byte("on disk"), 0o600))
	routes := http.NewServeMux()
	routes.HandleFunc("/motd", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "served") })
	server := httptest.NewServer(routes)
	defer server.Close()

	expanded, err := asset.Expand(t.Context(), map[string]any{"plain": true, "all": []any{
		of("text", "given"), of("text", ""), of("path", path), of("uri", "file://"+path), of("uri", server.URL+"/motd"),
	}})
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"plain": true, "all": []any{"given", "", "on disk", "on disk", "served"}}, expanded)

	for want, bad := range map[string]any{
		"404": of("uri", server.URL+"/gone"), "motd-gone": of("path", path+"-gone"), "not an asset": map[string]any{sig.Key: sig.ArchiveSig},
	} {
		_, err := asset.Expand(t.Context(), map[string]any{"banner": bad})
		assert.ErrorContains(t, err, "banner: ")
		assert.ErrorContains(t, err, want)
	}
}
