//go:build unix

package link

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// serve accepts only the token in valid, and echoes the request's body.
func serve(t *testing.T, valid *atomic.Value) *rest.Config {
	t.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+valid.Load().(string) {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.Copy(w, r.Body)
	}))
	t.Cleanup(server.Close)
	return &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}
}

func shell(script string, args ...string) *clientcmdapi.ExecConfig {
	return &clientcmdapi.ExecConfig{APIVersion: "client.authentication.k8s.io/v1", Command: "sh", Args: append([]string{"-c", script, "sh"}, args...)}
}

func open(t *testing.T, config *rest.Config) *Link {
	t.Helper()
	l, err := New(config)
	require.NoError(t, err)
	t.Cleanup(l.Close)
	return l
}

func TestARotatedCredentialIsPickedUpWithinTheRequest(t *testing.T) {
	for name, use := range map[string]func(config *rest.Config, file string){
		"token file": func(config *rest.Config, file string) { config.BearerTokenFile = file },
		"plugin": func(config *rest.Config, file string) {
			config.ExecProvider = shell(`printf '{"status":{"token":"%s"}}' "$(cat "$1")"`, file)
		},
	} {
		t.Run(name, func(t *testing.T) {
			var valid atomic.Value
			config, file := serve(t, &valid), filepath.Join(t.TempDir(), "token")
			use(config, file)
			l := open(t, config)
			for _, token := range []string{"first", "second"} {
				valid.Store(token)
				require.NoError(t, os.WriteFile(file, []byte(token), 0o600))
				req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, config.Host, strings.NewReader("body"))
				require.NoError(t, err)
				resp, err := l.HTTPClient().Do(req)
				require.NoError(t, err)
				body, _ := io.ReadAll(resp.Body)
				require.NoError(t, resp.Body.Close())
				assert.Equal(t, http.StatusOK, resp.StatusCode)
				assert.Equal(t, "body", string(body))
			}
		})
	}
}

func TestAFailedPluginSaysWhyButQuotesNoOutput(t *testing.T) {
	missing := shell("")
	missing.Command, missing.InstallHint = "no-such-plugin", "Get it from the portal."
	for want, plugin := range map[string]*clientcmdapi.ExecConfig{
		"please log in":           shell(`echo s3cr3t; echo please log in >&2; exit 1`),
		"not an ExecCredential":   shell(`echo s3cr3t`),
		"neither a token":         shell(`echo '{"status":{}}'`),
		"Get it from the portal.": missing,
	} {
		err := open(t, &rest.Config{Host: "https://127.0.0.1:1", ExecProvider: plugin}).Authenticate(t.Context())
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "s3cr3t")
		assert.False(t, Transient(err))
	}
}

func TestAHungPluginOutlastsNeitherItsCallerNorTheLink(t *testing.T) {
	file := filepath.Join(t.TempDir(), "pid")
	l := open(t, &rest.Config{Host: "https://127.0.0.1:1", ExecProvider: shell(`echo $$ >"$1"; exec sleep 600`, file)})
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, l.Authenticate(ctx), context.DeadlineExceeded)

	var pid int
	require.Eventually(t, func() bool {
		text, _ := os.ReadFile(file)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid != 0
	}, time.Minute, 10*time.Millisecond)
	l.Close()
	assert.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH)
}

func TestTransient(t *testing.T) {
	for err, want := range map[error]bool{
		apierrors.NewServiceUnavailable(""):  true,
		apierrors.NewTooManyRequests("", 1):  true,
		io.ErrUnexpectedEOF:                  true,
		errors.New("http2: connection lost"): true,
		apierrors.NewBadRequest(""):          false,
		apierrors.NewUnauthorized(""):        false,
		context.Canceled:                     false,
	} {
		assert.Equal(t, want, Transient(err), "%v", err)
	}
}
