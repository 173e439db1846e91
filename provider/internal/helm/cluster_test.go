package helm_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func proxied(t *testing.T) (*helm.Client, *faultproxy.Proxy) {
	t.Helper()
	proxy, err := faultproxy.Start(shared.Config())
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	return newHome(t).connected(tc.KubeconfigFor(proxy.Config())).run(t), proxy
}

func has(api string) string { return `{{ .Capabilities.APIVersions.Has "` + api + `" }}` }

func TestCapabilitiesAreFetchedOnceAndFollowCRDs(t *testing.T) {
	client, proxy := proxied(t)
	version, err := shared.Client().Discovery().ServerVersion()
	require.NoError(t, err)
	text := "{{ .Capabilities.KubeVersion }} " + has("apps/v1/Deployment") + " " + has("policy/v1beta1")
	assert.Equal(t, version.GitVersion+" true true", evaluate(t, client, text, helm.RenderOptions{}))
	first, read := proxy.Requests(faultproxy.All), proxy.BytesRead()
	for _, request := range first {
		assert.Contains(t, []string{"/version", "/api", "/apis"}, request.Path)
	}

	assert.Equal(t, version.GitVersion+" true true", evaluate(t, client, text, helm.RenderOptions{}))
	assert.Len(t, proxy.Requests(faultproxy.All), len(first)+1)
	assert.Equal(t, read, proxy.BytesRead(), "an unchanged list is not sent again")

	group := shared.Namespace(t) + ".test"
	shared.Apply(t, tc.CRD(group, "Widget", false))
	tc.Eventually(t, "charts see the new kind", func() bool { return evaluate(t, client, has(group+"/v1/Widget"), helm.RenderOptions{}) == "true" })
}

func TestCapabilitiesDespiteFaults(t *testing.T) {
	client, proxy := proxied(t)
	proxy.Inject(faultproxy.All, faultproxy.BrokenAPI("metrics.k8s.io"))
	assert.Equal(t, "true", evaluate(t, client, has("apps/v1/Deployment"), helm.RenderOptions{}))

	client, proxy = proxied(t)
	proxy.Inject(func(r faultproxy.Request) bool { return r.Path == "/apis" }, faultproxy.Status(http.StatusForbidden))
	_, err := render(t.Context(), t, client, web("1.0.0"), helm.RenderOptions{})
	assert.ErrorContains(t, err, "it needs the cluster's version and APIs")
}

func TestLookup(t *testing.T) {
	client, proxy := proxied(t)
	o := helm.RenderOptions{Namespace: shared.Namespace(t)}
	shared.Apply(t, tc.Secret(o.Namespace, "stored", map[string]string{"key": "kept"}))
	const stored = `(lookup "v1" "Secret" .Release.Namespace "stored")`
	for text, want := range map[string]string{
		`{{ ` + stored + `.data.key | b64dec }}`:                                                    "kept",
		`{{ range (lookup "v1" "Secret" .Release.Namespace "").items }}{{ .metadata.name }}{{end}}`: "stored",
		`{{ (lookup "v1" "Namespace" "ignored" "default").kind }}`:                                  "Namespace",
		`{{ lookup "v1" "Secret" .Release.Namespace "missing" }}`:                                   "map[]",
		`{{ lookup "unserved.test/v1" "Widget" "" "" }}`:                                            "map[]",
		`{{ $_ := unset ` + stored + ` "kind" }}{{ ` + stored + `.kind }}`:                          "Secret",
	} {
		assert.Equal(t, want, evaluate(t, client, text, o), text)
	}
	assert.Equal(t, "map[]", evaluate(t, client, "{{ "+stored+" }}", helm.RenderOptions{Namespace: o.Namespace, ClientOnly: true}))

	// Taking a refusal for absence would make the chart invent a new password.
	lift := proxy.Inject(faultproxy.Resource("secrets"), faultproxy.Status(http.StatusForbidden))
	_, err := render(t.Context(), t, client, expression("{{ "+stored+" }}"), o)
	assert.ErrorContains(t, err, "error calling lookup")
	lift()

	_, err = render(cancelledAt(t, proxy, "secrets"), t, client, expression("{{ "+stored+" }}"), o)
	assert.ErrorContains(t, err, context.Canceled.Error())
}

// cancelledAt returns a context that ends while a request for a resource hangs.
func cancelledAt(t *testing.T, proxy *faultproxy.Proxy, resource string) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	proxy.Inject(faultproxy.Resource(resource), func(request *http.Request, next faultproxy.Next) (*http.Response, error) {
		cancel()
		return faultproxy.Hang(request, next)
	})
	return ctx
}

func TestConfigurationEndsWithItsContext(t *testing.T) {
	client, proxy := proxied(t)
	configuration, err := client.Configuration(cancelledAt(t, proxy, "secrets"), "default")
	require.NoError(t, err)
	_, err = configuration.Releases.History("demo")
	assert.ErrorIs(t, err, context.Canceled)
}

func TestConfigurationKeepsToItsNamespace(t *testing.T) {
	namespace := shared.Namespace(t)
	install(t, newHome(t).connected(shared.Kubeconfig()), namespace, web("1.0.0"), nil)
	assert.NotNil(t, shared.Get(t, tc.ConfigMap(namespace, "web", nil)))
	assert.NotNil(t, shared.Get(t, tc.Secret(namespace, "sh.helm.release.v1.demo.v1", nil)))
}

func TestWithoutACluster(t *testing.T) {
	const version = "{{ .Capabilities.KubeVersion }}"
	// A certificate that is not trusted is final, so the verdict needs no wait.
	untrusted := &rest.Config{Host: charttest.NewRepository(t, charttest.Options{TLS: true}).URL}
	h := newHome(t).connected(tc.KubeconfigFor(untrusted))
	client := h.run(t)
	for name, o := range map[string]helm.RenderOptions{
		"a component":             {},
		"a function":              {ClientOnly: true},
		"a function without APIs": {ClientOnly: true, KubeVersion: "1.30.0"},
	} {
		_, err := render(t.Context(), t, client, expression(has("a.test/v1")), o)
		assert.True(t, cluster.IsUnreachable(err), "%s: %v", name, err)
	}
	_, err := client.Configuration(t.Context(), "default")
	assert.True(t, cluster.IsUnreachable(err))

	given := helm.RenderOptions{ClientOnly: true, KubeVersion: "1.30.0"}
	assert.Equal(t, "v1.30.0", evaluate(t, client, version, given))
	assert.Equal(t, "false", evaluate(t, newHome(t).run(t), has("a.test/v1"), given), "no connection is configured")
	given.APIVersions = []string{"a.test/v1"}
	assert.Equal(t, "true", evaluate(t, client, has("a.test/v1"), given))

	h = newHome(t)
	h.RenderYamlToDirectory = t.TempDir()
	var said warnings
	rendered, err := render(said.in(t.Context()), t, h.run(t), expression(version), helm.RenderOptions{})
	require.NoError(t, err)
	assert.Equal(t, "v1.20.0", result(rendered.Objects[0]))
	assert.Contains(t, strings.Join(said, "\n"), "rendered for Kubernetes v1.20.0")
}
