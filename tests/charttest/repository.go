package charttest

import (
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	repo "helm.sh/helm/v4/pkg/repo/v1"
	"sigs.k8s.io/yaml"
)

// Repository is an HTTP chart repository, with an index that Helm's own code writes.
type Repository struct {
	*Server
	index    *repo.IndexFile
	handlers sync.Map // path to http.Handler
}

// NewRepository serves charts, each at URL/FileName.
func NewRepository(t testing.TB, options Options, charts ...Chart) *Repository {
	t.Helper()
	r := &Repository{index: repo.NewIndexFile()}
	r.Server = serve(t, options, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		handler, _ := r.handlers.LoadOrStore(request.URL.Path, http.NotFoundHandler())
		handler.(http.Handler).ServeHTTP(w, request)
	}))
	for _, c := range charts {
		r.Add(t, c)
	}
	return r
}

// Add publishes a chart.
func (r *Repository) Add(t testing.TB, c Chart) {
	t.Helper()
	r.Put("/"+c.FileName(), c.Archive(t))
	if signer := r.options.Signer; signer != nil {
		r.Put("/"+c.FileName()+".prov", signer.Provenance(t, c))
	}
	r.List(t, c, c.FileName())
}

// List adds a chart to the index only, with any URL.
func (r *Repository) List(t testing.TB, c Chart, url string) {
	t.Helper()
	var metadata chart.Metadata
	require.NoError(t, yaml.Unmarshal([]byte(c.Files["Chart.yaml"]), &metadata))
	require.NoError(t, r.index.MustAdd(&metadata, url, "", ""))
	r.Put("/index.yaml", r.Index(t))
}

// Index returns index.yaml as it is now.
func (r *Repository) Index(t testing.TB) []byte {
	t.Helper()
	data, err := yaml.Marshal(r.index)
	require.NoError(t, err)
	return data
}

// Put serves any content at a path.
func (r *Repository) Put(path string, content []byte) {
	r.Handle(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) })
}

// Handle takes over a path.
func (r *Repository) Handle(path string, handler http.HandlerFunc) { r.handlers.Store(path, handler) }
