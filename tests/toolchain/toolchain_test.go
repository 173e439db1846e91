package toolchain

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// freshMachine gives the test an empty cache, and no installer to find.
func freshMachine(t *testing.T) {
	t.Setenv(CacheVariable, t.TempDir())
	t.Setenv("PATH", t.TempDir())
	t.Setenv(assetsVariable, "")
	t.Setenv(KubernetesVariable, "v1.33.4")
}

// releases serves each program as its own name, with the checksum of that name plus corruption.
func releases(t *testing.T, corruption string) *httptest.Server {
	mux := http.NewServeMux()
	mux.HandleFunc(path.Join("/v1.33.4/bin", runtime.GOOS, runtime.GOARCH, "{file}"), func(w http.ResponseWriter, r *http.Request) {
		if program, ok := strings.CutSuffix(r.PathValue("file"), ".sha256"); ok {
			fmt.Fprintf(w, "%x", sha256.Sum256([]byte(program+corruption)))
		} else {
			fmt.Fprint(w, program)
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server
}

func TestOfficialDownloadIsVerifiedAndKept(t *testing.T) {
	freshMachine(t)
	_, err := controlPlane(t.Context(), releases(t, "corrupted").URL)
	require.ErrorContains(t, err, "kube-apiserver has the checksum")

	server := releases(t, "")
	dir, err := controlPlane(t.Context(), server.URL)
	require.NoError(t, err)
	for _, program := range controlPlanePrograms {
		found, err := exec.LookPath(filepath.Join(dir, program))
		require.NoError(t, err)
		contents, err := os.ReadFile(found)
		require.NoError(t, err)
		assert.Equal(t, program, string(contents))
	}

	server.Close()
	again, err := controlPlane(t.Context(), server.URL)
	require.NoError(t, err)
	assert.Equal(t, dir, again)
}

func TestBadVersions(t *testing.T) {
	freshMachine(t)
	for version, want := range map[string]string{"1.99.0": "404 Not Found", "1.34": "give a full version", "../1.33.4": "give a full version"} {
		t.Setenv(KubernetesVariable, version)
		_, err := controlPlane(t.Context(), releases(t, "").URL)
		assert.ErrorContains(t, err, want)
	}
}

func TestGivenAssetsMustHaveTheControllerManager(t *testing.T) {
	freshMachine(t)
	assets, server := t.TempDir(), releases(t, "")
	t.Setenv(assetsVariable, assets)
	require.NoError(t, WriteScript(filepath.Join(assets, "kube-apiserver"), ""))
	_, err := controlPlane(t.Context(), server.URL)
	require.ErrorContains(t, err, "has no kube-controller-manager")

	require.NoError(t, WriteScript(filepath.Join(assets, "kube-controller-manager"), ""))
	dir, err := controlPlane(t.Context(), server.URL)
	require.NoError(t, err)
	assert.Equal(t, assets, dir)
}

func TestAnEntryIsFilledOnceAndNeverByHalves(t *testing.T) {
	freshMachine(t)
	dir, err := cached(t.Context(), "entry", func(staging string) error {
		return errors.Join(WriteScript(filepath.Join(staging, "half"), ""), errors.New("interrupted"))
	})
	require.ErrorContains(t, err, "interrupted")

	var fills atomic.Int32
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			_, err := cached(t.Context(), "entry", func(staging string) error {
				fills.Add(1)
				return WriteScript(filepath.Join(staging, "whole"), "")
			})
			assert.NoError(t, err)
			assert.FileExists(t, filepath.Join(dir, "whole"))
		})
	}
	callers.Wait()
	assert.EqualValues(t, 1, fills.Load())
	assert.NoFileExists(t, filepath.Join(dir, "half"))
}

func TestEveryPinNamesAVersion(t *testing.T) {
	root, err := Root()
	require.NoError(t, err)
	modules, err := filepath.Glob(filepath.Join(root, "tools", "*", "go.mod"))
	require.NoError(t, err)
	require.NotEmpty(t, modules)
	for _, module := range modules {
		p, err := readPin(filepath.Dir(module))
		require.NoError(t, err)
		assert.Regexp(t, `^v\d+\.\d+\.\d+`, p.version, module)
	}
}
