package helm_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
)

func TestEverySourceGivesTheSameChart(t *testing.T) {
	chart, h := web("1.0.0"), newHome(t)
	repository, registry := charttest.NewRepository(t, charttest.Options{}, chart), charttest.NewRegistry(t, charttest.Options{})
	digest := registry.Add(t, chart)
	pointer := charttest.NewRepository(t, charttest.Options{})
	pointer.List(t, chart, registry.URL+"/web:1.0.0")
	h.writeRepositories(t, "{name: known, url: %q}", repository.URL)
	plugin := filepath.Join(h.HelmReleaseSettings.PluginsPath, "bucket")
	charttest.WriteFile(t, filepath.Join(plugin, "plugin.yaml"), []byte("name: bucket\ndownloaders: [{command: get -q, protocols: [bucket]}]"))
	charttest.WriteFile(t, filepath.Join(plugin, "index.yaml"), repository.Index(t))
	charttest.WriteFile(t, filepath.Join(plugin, chart.FileName()), chart.Archive(t))
	require.NoError(t, os.Rename(charttest.Script(t, `cat "$HELM_PLUGIN_DIR/${5#bucket://charts/}"`), filepath.Join(plugin, "get")))

	want := h.load(t, helm.Source{Chart: chart.Dir(t)}).Digest
	for name, src := range map[string]helm.Source{
		"archive":             {Chart: chart.File(t)},
		"URL":                 {Chart: repository.URL + "/" + chart.FileName()},
		"repository":          inRepository(repository.Server, ""),
		"repository by name":  {Chart: "known/web"},
		"registry":            {Chart: registry.URL + "/web", PlainHTTP: true},
		"registry tag":        {Chart: registry.URL + "/web:1.0.0", PlainHTTP: true},
		"registry digest":     {Chart: registry.URL + "/web@" + digest, PlainHTTP: true},
		"index into registry": inRepository(pointer.Server, ""),
		"plugin":              {Chart: "web", Repository: helm.Repository{URL: "bucket://charts"}},
	} {
		t.Run(name, func(t *testing.T) {
			h.HelmReleaseSettings.RepositoryCache = t.TempDir()
			assert.Equal(t, want, h.load(t, src).Digest)
		})
	}
	assert.NotEqual(t, want, h.load(t, helm.Source{Chart: chart.With("files/more", "").Dir(t)}).Digest)
}

func TestVersions(t *testing.T) {
	charts := []charttest.Chart{web("1.2.0"), web("1.10.0"), web("1.2.5+build.1"), web("2.0.0-rc.1")}
	eachServer(t, charttest.Options{}, charts, func(t *testing.T, server *charttest.Server) {
		h := newHome(t)
		for wanted, got := range map[string]string{
			"": "1.10.0", "1.2.0": "1.2.0", "1.2": "1.2.5+build.1", "<1.2.5": "1.2.0", "^1": "1.10.0",
			"1.2.5+build.1": "1.2.5+build.1", "2.0.0-rc.1": "2.0.0-rc.1",
		} {
			assert.Equal(t, got, h.load(t, inRepository(server, wanted)).Metadata.Version, "version %q", wanted)
		}
		devel := inRepository(server, "")
		devel.Devel = true
		assert.Equal(t, "2.0.0-rc.1", h.load(t, devel).Metadata.Version)
		assert.Contains(t, h.refusal(t, inRepository(server, "^3")), "the newest are [2.0.0-rc.1, 1.10.0, 1.2.5+build.1]")
		assert.Contains(t, h.refusal(t, inRepository(server, "3.0.0")), `"3.0.0"`)
		assert.Contains(t, h.refusal(t, inRepository(server, "newest")), "neither a version nor a range")
	})
}

func TestNamedRepositoryMovesOnlyWithItsSavedIndex(t *testing.T) {
	h, repository := newHome(t), charttest.NewRepository(t, charttest.Options{}, web("1.0.0"))
	h.writeRepositories(t, "{name: known, url: %q}", repository.URL)
	charttest.WriteFile(t, filepath.Join(h.HelmReleaseSettings.RepositoryCache, "known-index.yaml"), repository.Index(t))
	repository.Add(t, web("2.0.0"))

	assert.Equal(t, "1.0.0", h.load(t, helm.Source{Chart: "known/web"}).Metadata.Version)
	assert.Equal(t, "2.0.0", h.load(t, helm.Source{Chart: "known/web", Version: "2.0.0"}).Metadata.Version)
}

func TestLocalNamesake(t *testing.T) {
	h, repository := newHome(t), charttest.NewRepository(t, charttest.Options{}, web("1.0.0"))
	src := inRepository(repository.Server, "")
	t.Chdir(t.TempDir())
	charttest.WriteFile(t, "web/index.html", nil)
	assert.Equal(t, "1.0.0", h.load(t, src).Metadata.Version, "a directory that is no chart")

	web("9.0.0").WriteTo(t, "web")
	var said warnings
	chart, err := h.run(t).Load(said.in(t.Context()), src)
	require.NoError(t, err)
	assert.Equal(t, "9.0.0", chart.Metadata.Version)
	assert.Len(t, said, 1)

	src.Remote = true
	assert.Equal(t, "1.0.0", h.load(t, src).Metadata.Version)
}

func TestPinnedChartsAreCached(t *testing.T) {
	eachServer(t, charttest.Options{}, []charttest.Chart{web("1.0.0")}, func(t *testing.T, server *charttest.Server) {
		h, src := newHome(t), inRepository(server, "1.0.0")
		var runs sync.WaitGroup
		for range 8 {
			runs.Go(func() {
				_, err := h.run(t).Load(t.Context(), src)
				assert.NoError(t, err)
			})
		}
		runs.Wait()
		require.NotEmpty(t, server.Requests())
		entries, err := filepath.Glob(filepath.Join(h.HelmReleaseSettings.RepositoryCache, "*", "*"))
		require.NoError(t, err)
		require.Len(t, entries, 1, "no partial file stays")

		want := h.load(t, src).Digest
		assert.Empty(t, server.Requests(), "a hit")
		h.load(t, inRepository(server, "^1"))
		assert.NotEmpty(t, server.Requests(), "a range is resolved anew")

		require.NoError(t, os.Truncate(entries[0], 100))
		assert.Equal(t, want, h.load(t, src).Digest, "a damaged entry")
		assert.NotEmpty(t, server.Requests())

		h.HelmReleaseSettings.RepositoryCache = filepath.Join(entries[0], "under a file")
		assert.Equal(t, want, h.load(t, src).Digest, "a cache that cannot be written")
	})
}

func TestRepositoriesDoNotShareCacheEntries(t *testing.T) {
	h := newHome(t)
	one := charttest.NewRepository(t, charttest.Options{}, web("1.0.0"))
	other := charttest.NewRepository(t, charttest.Options{}, web("1.0.0").With("values.yaml", "other: true"))
	assert.NotEqual(t, h.load(t, inRepository(one.Server, "1.0.0")).Digest, h.load(t, inRepository(other.Server, "1.0.0")).Digest)
}

func TestNoHomeLeavesNothingBehind(t *testing.T) {
	repository, h, dir := charttest.NewRepository(t, charttest.Options{}, web("1.0.0")), newHome(t), t.TempDir()
	h.HelmReleaseSettings.RepositoryCache = ""
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "HELM_CACHE_HOME", "HELM_REPOSITORY_CACHE"} {
		t.Setenv(name, "")
	}
	t.Setenv("TMPDIR", dir)
	t.Chdir(dir)
	h.load(t, inRepository(repository.Server, "1.0.0"))
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestLoadsAreSharedButChartsAreNot(t *testing.T) {
	repository := charttest.NewRepository(t, charttest.Options{}, web("1.0.0").With("values.yaml", "a: {b: 1}"))
	client := newHome(t).run(t)
	var loads sync.WaitGroup
	for range 8 {
		loads.Go(func() {
			if chart, err := client.Load(t.Context(), inRepository(repository.Server, "")); assert.NoError(t, err) {
				assert.Equal(t, fields{"a": fields{"b": 1.0}}, chart.Values)
				clear(chart.Values["a"].(fields))
			}
		})
	}
	loads.Wait()
	assert.Equal(t, []charttest.Request{{Path: "/index.yaml"}, {Path: "/web-1.0.0.tgz"}}, repository.Requests())
}

func TestLoadEndsWithItsContext(t *testing.T) {
	chart := web("1.0.0")
	repository, client := charttest.NewRepository(t, charttest.Options{}, chart), newHome(t).run(t)
	ctx, cancel := context.WithCancel(t.Context())
	repository.Handle("/"+chart.FileName(), func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	_, err := client.Load(ctx, inRepository(repository.Server, ""))
	require.ErrorIs(t, err, context.Canceled)

	repository.Put("/"+chart.FileName(), chart.Archive(t))
	_, err = client.Load(t.Context(), inRepository(repository.Server, ""))
	assert.NoError(t, err, "a failure is not remembered")
}

func TestAwkwardServer(t *testing.T) {
	chart, busy := web("1.0.0"), true
	repository := charttest.NewRepository(t, charttest.Options{}, chart)
	repository.Handle("/"+chart.FileName(), func(w http.ResponseWriter, _ *http.Request) {
		if busy {
			busy = false
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(chart.Archive(t))
	})
	assert.Equal(t, "web", newHome(t).load(t, inRepository(repository.Server, "")).Name())
}

func TestBadSources(t *testing.T) {
	repository, registry := charttest.NewRepository(t, charttest.Options{}, web("1.0.0")), charttest.NewRegistry(t, charttest.Options{}, web("1.0.0"))
	repository.Put("/page/index.yaml", []byte("<html>Welcome</html>"))
	repository.Handle("/huge.tgz", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "999999999999") })
	half := string(charttest.New("half", "1.0.0").With("zeros", strings.Repeat("\x00", 51<<20)).Archive(t))
	bomb := web("1.0.0").With("charts/a.tgz", half).With("charts/b.tgz", half)
	at := func(url string) helm.Repository { return helm.Repository{URL: url} }
	for _, c := range []struct {
		src  helm.Source
		want string
	}{
		{helm.Source{}, "chart is empty"},
		{helm.Source{Chart: "./missing"}, "no such file"},
		{helm.Source{Chart: t.TempDir()}, "not a chart"},
		{helm.Source{Chart: "nginx"}, "give the repository's URL"},
		{helm.Source{Chart: "bitnami/nginx"}, `no repository "bitnami"`},
		{helm.Source{Chart: "other", Repository: at(repository.URL)}, `no chart "other"`},
		{helm.Source{Chart: "web", Repository: at(repository.URL + "/page")}, "not the index of a chart repository"},
		{helm.Source{Chart: "web", Repository: at("charts.example.test")}, "not a valid URL"},
		{helm.Source{Chart: "web", Repository: at("bucket://charts")}, "no Helm plugin"},
		{helm.Source{Chart: repository.URL + "/missing.tgz"}, "404"},
		{helm.Source{Chart: repository.URL + "/index.yaml"}, "not a chart archive"},
		{helm.Source{Chart: registry.URL + "/web"}, "set plainHttp"},
		{helm.Source{Chart: registry.URL + "/web:1.0.0", Version: "2.0.0"}, "only one of the two"},
		{helm.Source{Chart: web("1.0.0").WithMetadata("type: library").Dir(t)}, "library chart"},
		{helm.Source{Chart: web("1.0.0").With("values.yaml", "a: 1\nb: [").Dir(t)}, "values.yaml"},
		{helm.Source{Chart: repository.URL + "/huge.tgz"}, "limit of 100 MiB"},
		{helm.Source{Chart: bomb.File(t)}, "limit of 100 MiB"},
		{helm.Source{Chart: bomb.Dir(t)}, "limit of 100 MiB"},
	} {
		assert.Contains(t, newHome(t).refusal(t, c.src), c.want)
	}
}
