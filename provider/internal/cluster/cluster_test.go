package cluster

import (
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"

	"github.com/readywatch/pulumi-kubernetes/provider/options"
)

const token = "s3cr3t-t0ken"

func kubeconfig(name, server string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: %[1]s
contexts: [{name: %[1]s, context: {cluster: %[1]s, user: %[1]s, namespace: ns-%[1]s}}]
clusters: [{name: %[1]s, cluster: {server: "%[2]s"}}]
users: [{name: %[1]s, user: {token: %[3]s}}]
`, name, server, token)
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestResolve(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("KUBECONFIG", write(t, filepath.Join(home, "ambient"), kubeconfig("ambient", "https://127.0.0.1:3")))
	contents := kubeconfig("a", "https://127.0.0.1:1")
	a, b := write(t, filepath.Join(home, "a"), contents), write(t, filepath.Join(home, "b"), kubeconfig("b", "https://127.0.0.1:2"))
	both := a + string(filepath.ListSeparator) + b
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(contents)
	require.NoError(t, err)

	for name, test := range map[string]struct {
		opts            options.Options
		port, namespace string
	}{
		"ambient":         {options.Options{}, "3", "ns-ambient"},
		"contents":        {options.Options{Kubeconfig: contents}, "1", "ns-a"},
		"indented":        {options.Options{Kubeconfig: "\n  " + strings.ReplaceAll(contents, "\n", "\n  ")}, "1", "ns-a"},
		"from Windows":    {options.Options{Kubeconfig: "\ufeff" + strings.ReplaceAll(contents, "\n", "\r\n")}, "1", "ns-a"},
		"a UTF-16 file":   {options.Options{Kubeconfig: write(t, filepath.Join(home, "wide"), utf16)}, "1", "ns-a"},
		"a path":          {options.Options{Kubeconfig: a + "\n", Namespace: "given"}, "1", "given"},
		"in the home":     {options.Options{Kubeconfig: "~/b"}, "2", "ns-b"},
		"a list":          {options.Options{Kubeconfig: both}, "1", "ns-a"},
		"another context": {options.Options{Kubeconfig: both, Context: "b"}, "2", "ns-b"},
		"another cluster": {options.Options{Kubeconfig: both, Cluster: "b"}, "2", "ns-a"},
	} {
		c := New(test.opts)
		require.NoError(t, c.broken, name)
		assert.Equal(t, "https://127.0.0.1:"+test.port, c.config.Host, name)
		assert.Equal(t, test.namespace, c.Namespace(), name)
	}
}

func TestRelativePathsFollowTheKubeconfig(t *testing.T) {
	dir := t.TempDir()
	tokenFile := write(t, filepath.Join(dir, "token"), token)
	text := strings.Replace(kubeconfig("a", "https://127.0.0.1:1"), "token: "+token, "tokenFile: token", 1)
	c := New(options.Options{Kubeconfig: write(t, filepath.Join(dir, "config"), text)})
	require.NoError(t, c.broken)
	assert.Equal(t, tokenFile, c.config.BearerTokenFile)
}

func TestBadKubeconfigsNameTheCauseButNoCredential(t *testing.T) {
	t.Setenv("KUBECONFIG", write(t, filepath.Join(t.TempDir(), "ambient"), kubeconfig("ambient", "https://127.0.0.1:3")))
	good := kubeconfig("a", "https://127.0.0.1:1")
	for want, opts := range map[string]options.Options{
		"did not find expected":               {Kubeconfig: strings.Replace(good, token+"}", token, 1)},
		"cannot unmarshal":                    {Kubeconfig: good + "preferences: " + token},
		`no context "ambient"`:                {Kubeconfig: good, Context: "ambient"},
		`which has the contexts ["a"]`:        {Kubeconfig: strings.Replace(good, "current-context: a", "", 1)},
		`"nosuch"`:                            {Kubeconfig: good, Cluster: "nosuch"},
		"/no/such/file, which does not exist": {Kubeconfig: "/no/such/file"},
		"neither":                             {Kubeconfig: base64.StdEncoding.EncodeToString([]byte(good))},
	} {
		err := New(opts).Reach(t.Context())
		assert.True(t, IsUnreachable(err), want)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), token[:6])
	}
}

func TestAServerThatNeverAnswersIsNamed(t *testing.T) {
	t.Parallel()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	c := New(options.Options{Kubeconfig: kubeconfig("a", "https://"+listener.Addr().String())})
	defer c.Close()
	err = c.Reach(t.Context())
	assert.True(t, IsUnreachable(err))
	assert.ErrorContains(t, err, listener.Addr().String()+` (from context "a" in the provider's kubeconfig option)`)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Equal(t, err, c.Reach(ended), "the next resource asked again")
}

func TestAnotherKindOfServerIsNotAnEmptyCluster(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.NotFound(w, r)
	}))
	defer server.Close()
	c := New(options.Options{Kubeconfig: kubeconfig("a", server.URL)})
	defer c.Close()
	assert.Zero(t, requests.Load())
	_, err := c.Get(t.Context(), Ref{Resource: corev1.SchemeGroupVersion.WithResource("nodes"), Name: "a"})
	assert.ErrorContains(t, err, "not a Kubernetes API server")
	assert.False(t, IsUnreachable(err))
}
