package helm_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
)

func dependencies(chart *helm.Chart) (all []string) {
	for _, dependency := range chart.Dependencies() {
		all = append(all, dependency.Name()+"-"+dependency.Metadata.Version)
	}
	return all
}

func needsWeb(version, repository string) string {
	return fmt.Sprintf("dependencies: [{name: web, version: %q, repository: %q}]", version, repository)
}

func TestMissingDependencies(t *testing.T) {
	eachServer(t, charttest.Options{}, []charttest.Chart{web("1.0.0"), web("1.1.0"), web("2.0.0")}, func(t *testing.T, server *charttest.Server) {
		h, unlocked := newHome(t), charttest.New("app", "1.0.0").WithMetadata(needsWeb("^1", server.URL))
		locked := unlocked.With("Chart.lock", needsWeb("1.0.0", server.URL))
		src := helm.Source{Chart: locked.Dir(t), PlainHTTP: true}

		built := h.load(t, src)
		assert.Equal(t, []string{"web-1.0.0"}, dependencies(built))
		assert.NoDirExists(t, filepath.Join(src.Chart, "charts"))
		server.Requests()
		h.load(t, src)
		vendored := h.load(t, helm.Source{Chart: locked.With("charts/web-1.0.0.tgz", string(web("1.0.0").Archive(t))).Dir(t), DependencyUpdate: true})
		assert.Empty(t, server.Requests())
		assert.Equal(t, built.Digest, vendored.Digest)

		src.DependencyUpdate = true
		assert.Equal(t, []string{"web-1.1.0"}, dependencies(h.load(t, src)))

		assert.Contains(t, h.refusal(t, helm.Source{Chart: unlocked.Dir(t)}), "lacks web, and it has no Chart.lock")
		stale := unlocked.With("Chart.lock", needsWeb("2.0.0", server.URL))
		assert.Contains(t, h.refusal(t, helm.Source{Chart: stale.Dir(t)}), "does not agree")
		assert.Empty(t, dependencies(h.load(t, helm.Source{Chart: unlocked.Dir(t), SkipDependencies: true})))
	})
}

func TestKindsOfDependency(t *testing.T) {
	h, repository, root := newHome(t), charttest.NewRepository(t, private, web("1.0.0"), web("2.0.0")), t.TempDir()
	h.writeRepositories(t, "{name: known, url: %q, username: user, password: %s}", repository.URL, password)
	charttest.New("sibling", "1.0.0").WriteTo(t, filepath.Join(root, "sibling"))
	app := charttest.New("app", "1.0.0").WithSubchart(charttest.New("inner", "1.0.0")).WithMetadata(`dependencies:
- {name: web, alias: old, version: 1.0.0, repository: "@known"}
- {name: web, alias: new, version: 2.0.0, repository: "alias:known"}
- {name: web, alias: third, version: 2.0.0, repository: ` + repository.URL + `, condition: third.enabled}
- {name: inner, version: 1.0.0}
- {name: sibling, version: ^1, repository: "file://../sibling"}`)

	chart := h.load(t, helm.Source{Chart: app.WriteTo(t, filepath.Join(root, "app")), DependencyUpdate: true})
	assert.Equal(t, []string{"inner-1.0.0", "sibling-1.0.0", "web-1.0.0", "web-2.0.0"}, dependencies(chart))
	for enabled, count := range map[bool]int{false: 2, true: 3} {
		rendered, err := h.run(t).Render(t.Context(), chart, helm.RenderOptions{Name: "demo", Offline: true, Values: fields{"third": fields{"enabled": enabled}}})
		require.NoError(t, err)
		assert.Len(t, rendered.Objects, count)
	}

	repository.Add(t, app)
	assert.Contains(t, h.refusal(t, helm.Source{Chart: "known/app", DependencyUpdate: true}), "a remote chart may not read")
}
