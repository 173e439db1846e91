package manifest_test

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
)

func TestFilesAndPatterns(t *testing.T) {
	dir, tree := t.TempDir(), fstest.MapFS{}
	for i, path := range []string{"a/2.yaml", "a/1.yaml", "a-b/1.yaml", "[x].yaml"} {
		tree[path] = &fstest.MapFile{Data: []byte(object("ConfigMap", fmt.Sprint("c", i), ""))}
	}
	require.NoError(t, os.CopyFS(dir, tree))
	in := func(path string) string { return filepath.Join(dir, path) }

	objs, err := manifest.ReadFiles(t.Context(), []string{in("[x].yaml"), in("*/*.yaml")})
	require.NoError(t, err)
	assert.Equal(t, []string{"ConfigMap/c3", "ConfigMap/c2", "ConfigMap/c1", "ConfigMap/c0"}, labelsOf(objs))

	for source, want := range map[string]string{
		in("*.yml"): "no file matches", in("[.yaml"): "syntax error in pattern", in("a"): "is a directory",
		in("b.yaml"): "b.yaml", "": "path of a manifest is empty",
	} {
		_, err := manifest.ReadFiles(t.Context(), []string{source})
		assert.ErrorContains(t, err, want)
	}
	_, err = manifest.ReadFile(t.Context(), in("*/*.yaml"))
	assert.ErrorIs(t, err, fs.ErrNotExist, "a single file is no pattern")
}

func TestURLs(t *testing.T) {
	stalled, cancel := context.WithCancel(t.Context())
	defer cancel()
	mux := http.NewServeMux()
	mux.HandleFunc("/good", func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		fmt.Fprint(w, object("ConfigMap", password+"-"+r.FormValue("token")+r.Referer(), ""))
	})
	mux.Handle("/moved", http.RedirectHandler("/good?token=new", http.StatusFound))
	mux.Handle("/loop", http.RedirectHandler("/loop?token=hunter2", http.StatusFound))
	mux.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") })
	mux.HandleFunc("/huge", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "999999999") })
	mux.HandleFunc("/cut", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") })
	mux.HandleFunc("/drop", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	mux.HandleFunc("/stall", func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	server := httptest.NewServer(mux)
	defer server.Close()
	at := func(path string) string {
		return strings.Replace(server.URL, "://", "://hunter2:hunter2@", 1) + path + "?token=hunter2"
	}

	objs, err := manifest.ReadFiles(t.Context(), []string{at("/good"), at("/moved")})
	require.NoError(t, err)
	assert.Equal(t, []string{"ConfigMap/hunter2-hunter2", "ConfigMap/hunter2-new"}, labelsOf(objs))

	for source, want := range map[string]string{
		at("/none"): server.URL + "/none: the server answered 404 Not Found",
		at("/page"): server.URL + "/page: line 1: the document is plain text",
		at("/huge"): "larger than the limit",
		at("/cut"):  "unexpected EOF",
		at("/drop"): "fetching " + server.URL + "/drop",
		at("/loop"): "too many redirects",
		strings.Replace(at("/good"), "@", "/%@", 1):    "URL is malformed",
		strings.Replace(at("/good"), "http", "ftp", 1): "give an http or https URL",
	} {
		_, err := manifest.ReadFile(t.Context(), source)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	_, err = manifest.ReadFile(stalled, at("/stall"))
	assert.ErrorIs(t, err, context.Canceled)
}
