package helm_test

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
)

const password = "open-sesame"

var private = charttest.Options{Username: "user", Password: password}

func loggedIn(src helm.Source) helm.Source {
	src.Repository.Username, src.Repository.Password = private.Username, private.Password
	return src
}

func TestPasswordAndCertificates(t *testing.T) {
	options := private
	options.ClientCertificate = true
	eachServer(t, options, []charttest.Chart{web("1.0.0")}, func(t *testing.T, server *charttest.Server) {
		h, src := newHome(t), inRepository(server, "")
		t.Setenv("DOCKER_CONFIG", t.TempDir())
		t.Setenv("TMPDIR", filepath.Dir(h.HelmReleaseSettings.RepositoryCache))
		assert.Contains(t, h.refusal(t, src), "caFile")
		src.Repository.CA = []byte("not PEM")
		assert.Contains(t, h.refusal(t, src), "caFile holds no PEM")
		src.Repository.CA = server.CA
		h.refusal(t, loggedIn(src))
		src.Repository.Cert = server.Cert
		assert.Contains(t, h.refusal(t, src), "certFile and keyFile")
		src.Repository.Key = server.Key
		assert.Contains(t, h.refusal(t, src), "username and password")
		h.load(t, loggedIn(src))

		require.NoError(t, filepath.WalkDir(os.TempDir(), func(path string, _ fs.DirEntry, err error) error {
			content, _ := os.ReadFile(path)
			assert.NotContains(t, string(content), password, path)
			assert.NotContains(t, string(content), "PRIVATE KEY", path)
			return err
		}))
	})
}

func TestStoredCredentials(t *testing.T) {
	options := private
	options.TLS = true
	repository, registry := charttest.NewRepository(t, options, web("1.0.0")), charttest.NewRegistry(t, private, web("1.0.0"))
	h := newHome(t)
	h.writeRepositories(t, "{name: known, url: %q, username: user, password: %s, caFile: %q}",
		repository.URL, password, charttest.WriteFile(t, filepath.Join(t.TempDir(), "ca.pem"), repository.CA))
	h.load(t, helm.Source{Chart: "known/web"})
	h.load(t, helm.Source{Chart: repository.URL + "/web-1.0.0.tgz"})

	docker := t.TempDir()
	t.Setenv("DOCKER_CONFIG", docker)
	logins := fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, registry.Host(), base64.StdEncoding.EncodeToString([]byte("user:"+password)))
	charttest.WriteFile(t, h.HelmReleaseSettings.RegistryConfigPath, logins)
	h.load(t, inRepository(registry.Server, ""))

	charttest.WriteFile(t, filepath.Join(docker, "config.json"), logins)
	h = newHome(t)
	charttest.WriteFile(t, h.HelmReleaseSettings.RegistryConfigPath, []byte(`{"auths": {"other.test": {}}}`))
	h.load(t, inRepository(registry.Server, ""))
}

func TestCredentialsGoOnlyToTheirHost(t *testing.T) {
	db := charttest.New("db", "1.0.0")
	other, own := charttest.NewRepository(t, charttest.Options{}, web("1.0.0"), web("2.0.0"), db), charttest.NewRepository(t, private)
	own.List(t, web("1.0.0"), other.URL+"/web-1.0.0.tgz")
	own.List(t, web("2.0.0"), "moved.tgz")
	own.Handle("/moved.tgz", http.RedirectHandler(other.URL+"/web-2.0.0.tgz", http.StatusFound).ServeHTTP)
	own.Add(t, charttest.New("cache", "1.0.0"))
	own.Add(t, web("3.0.0").WithMetadata(fmt.Sprintf(
		"dependencies: [{name: db, version: 1.0.0, repository: %q}, {name: cache, version: 1.0.0, repository: %q}]", other.URL, own.URL)))

	for _, version := range []string{"1.0.0", "2.0.0", "3.0.0"} {
		src := loggedIn(inRepository(own.Server, version))
		src.DependencyUpdate = true
		newHome(t).load(t, src)
		requests := other.Requests()
		require.NotEmpty(t, requests)
		for _, request := range requests {
			assert.Empty(t, request.Authorization, request.Path)
		}
	}
}

func TestCredentialsInAURLAreUsedAndNotShown(t *testing.T) {
	repository := charttest.NewRepository(t, private, web("1.0.0"))
	address := strings.Replace(repository.URL, "://", "://user:"+password+"@", 1)
	newHome(t).load(t, helm.Source{Chart: "web", Repository: helm.Repository{URL: address}})
	for _, src := range []helm.Source{
		{Chart: "other", Repository: helm.Repository{URL: address}},
		{Chart: address + "/other.tgz?token=" + password},
		{Chart: strings.Replace(address, "@", "/?@", 1) + "/other.tgz"},
		{Chart: address + ":bad port/other.tgz"},
	} {
		assert.NotContains(t, newHome(t).refusal(t, src), password)
	}
}

func TestVerify(t *testing.T) {
	signer, chart := charttest.NewSigner(t), web("1.0.0")
	verified := func(src helm.Source, keyring []byte) helm.Source {
		src.Verify, src.Keyring = true, keyring
		return src
	}
	eachServer(t, charttest.Options{Signer: signer}, []charttest.Chart{chart}, func(t *testing.T, server *charttest.Server) {
		h, src := newHome(t), inRepository(server, "1.0.0")
		h.load(t, src)
		h.load(t, verified(src, signer.Keyring))
		server.Requests()
		h.load(t, verified(src, signer.Keyring))
		assert.Empty(t, server.Requests(), "the provenance is cached too")
		assert.Contains(t, h.refusal(t, verified(src, charttest.NewSigner(t).Keyring)), "verification failed", "the cache vouches for nothing")
	})
	eachServer(t, charttest.Options{}, []charttest.Chart{chart}, func(t *testing.T, server *charttest.Server) {
		assert.Contains(t, newHome(t).refusal(t, verified(inRepository(server, ""), signer.Keyring)), "needs the chart's provenance")
	})

	h, local := newHome(t), helm.Source{Chart: chart.File(t)}
	charttest.WriteFile(t, local.Chart+".prov", signer.Provenance(t, chart))
	t.Setenv("GNUPGHOME", filepath.Dir(charttest.WriteFile(t, filepath.Join(t.TempDir(), "pubring.gpg"), signer.Keyring)))
	h.load(t, verified(local, nil))
	charttest.WriteFile(t, local.Chart, chart.With("values.yaml", "edited: true").Archive(t))
	assert.Contains(t, h.refusal(t, verified(local, nil)), "sha256 sum does not match")
	assert.Contains(t, h.refusal(t, verified(helm.Source{Chart: chart.Dir(t)}, nil)), "a directory cannot be verified")
}
